muster_test(faults USES muster::backend_sim muster::backend_common)
if(MUSTER_SANITIZE)
  target_compile_definitions(faults_test PRIVATE SEED_COUNT=30)
else()
  target_compile_definitions(faults_test PRIVATE SEED_COUNT=400)
  # It runs for long enough to repay the optimiser.
  target_compile_options(faults_test PRIVATE -O2)
endif()
add_subdirectory(system)
