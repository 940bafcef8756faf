muster_test(doctor USES muster::doctor muster::probe)
add_subdirectory(kubernetes)
add_subdirectory(slurm)
add_subdirectory(system)
