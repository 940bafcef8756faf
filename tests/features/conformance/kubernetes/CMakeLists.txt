muster_test(conformance_kubernetes SYSTEM LAB kubernetes USES kube_lab RUNS muster)
