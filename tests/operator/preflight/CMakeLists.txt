muster_test(preflight_kubernetes USES muster::operator_preflight)
