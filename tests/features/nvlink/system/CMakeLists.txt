muster_test(fabric_system SYSTEM USES muster::nvlink_rpc RUNS muster gpu_doubles)
