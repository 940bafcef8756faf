muster_test(topology_kubernetes SYSTEM LAB kubernetes USES kube_lab RUNS muster)
