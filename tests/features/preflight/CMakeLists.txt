muster_test(preflight USES muster::preflight muster::backend_sim)
add_subdirectory(system)
add_subdirectory(slurm)
