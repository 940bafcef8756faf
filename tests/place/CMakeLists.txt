muster_test(place USES muster::place fmt::fmt)
add_subdirectory(command)
add_subdirectory(slurm)
