muster_test(fabric USES muster::nvlink_control muster::nvlink_admit muster::nvlink_feed)
add_subdirectory(system)
add_subdirectory(slurm)
