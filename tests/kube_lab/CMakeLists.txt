muster_test(kube_lab SYSTEM LAB kubernetes USES kube_lab connector_double muster::cluster_handoff RUNS muster)
