muster_test(fabric_system SYSTEM USES muster::fabric_rpc RUNS muster gpu_doubles)
