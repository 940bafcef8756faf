muster_test(slurm USES muster::backend_slurm muster::backend_sim muster::handoff)
add_subdirectory(system)
