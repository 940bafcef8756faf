muster_test(fabric USES muster::fabric_control muster::fabric_admit muster::fabric_feed)
add_subdirectory(system)
add_subdirectory(slurm)
