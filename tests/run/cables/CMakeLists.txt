muster_test(cables USES muster::backend_sim)
add_subdirectory(lab)
add_subdirectory(infiniband)
