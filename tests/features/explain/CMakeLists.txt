muster_test(explain USES muster::explain)
add_subdirectory(system)
add_subdirectory(slurm)
add_subdirectory(kubernetes)
