muster_test(catalog USES muster::backend_sim)
add_subdirectory(system)
