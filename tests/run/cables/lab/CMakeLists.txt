muster_test(cables_lab SYSTEM LAB fabric RUNS muster muster-probe)
