muster_test(cables_infiniband SYSTEM RUNS muster muster-probe)
