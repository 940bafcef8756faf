muster_test(kube_lab SYSTEM LAB kubernetes USES kube_lab connector_double muster::handoff RUNS muster)
