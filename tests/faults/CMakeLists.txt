muster_test(faults USES muster::backend_sim muster::backend_common)
add_subdirectory(system)
