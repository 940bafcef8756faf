muster_test(operator_lab SYSTEM LAB kubernetes USES kube_lab muster::runs RUNS muster mpi_sum)
