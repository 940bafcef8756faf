muster_test(catalog USES muster::plan)
add_subdirectory(system)
