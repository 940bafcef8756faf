muster_test(inspect SYSTEM USES muster::doc RUNS muster)
