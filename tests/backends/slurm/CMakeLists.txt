muster_test(slurm USES muster::backend_slurm muster::backend_sim muster::convictions)
add_subdirectory(gpus)
add_subdirectory(newer)
add_subdirectory(system)
