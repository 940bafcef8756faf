muster_test(explain_kubernetes SYSTEM LAB kubernetes USES kube_lab RUNS muster)
