muster_test(topology SYSTEM USES muster::doc RUNS muster)
add_subdirectory(kubernetes)
add_subdirectory(slurm)
