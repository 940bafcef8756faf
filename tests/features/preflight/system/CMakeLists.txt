muster_test(preflight_system SYSTEM USES muster::preflight connector_double RUNS muster gpu_doubles)
