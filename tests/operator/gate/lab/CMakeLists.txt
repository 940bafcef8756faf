muster_test(gate_lab SYSTEM LAB kubernetes USES kube_lab muster::handoff RUNS muster)
