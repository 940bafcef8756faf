muster_test(preflight_kubernetes USES muster::preflight_kubernetes)
