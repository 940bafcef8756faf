muster_test(system SYSTEM USES muster::backend_common RUNS muster gpu_doubles mpi_sum)
add_subdirectory(mpi)
