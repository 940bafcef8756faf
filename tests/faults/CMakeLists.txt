muster_test(faults USES muster::backend_sim muster::backend_common)
# It runs for long enough to repay the optimiser.
if(NOT MUSTER_SANITIZE)
  target_compile_options(faults_test PRIVATE -O2)
endif()
add_subdirectory(system)
