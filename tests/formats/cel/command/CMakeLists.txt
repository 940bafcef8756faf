muster_test(eval SYSTEM USES muster::doc RUNS muster)
