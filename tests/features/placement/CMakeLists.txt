muster_test(place USES muster::placement fmt::fmt)
add_subdirectory(command)
add_subdirectory(slurm)
