muster_test(preflight_kube_lab SYSTEM LAB kubernetes USES kube_lab muster::preflight_kubernetes RUNS muster)
