muster_test(preflight_kube_lab SYSTEM LAB kubernetes USES kube_lab connector_double muster::operator_preflight RUNS muster)
