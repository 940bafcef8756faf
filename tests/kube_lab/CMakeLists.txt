muster_test(kube_lab SYSTEM LAB kubernetes USES kube_lab RUNS muster)
