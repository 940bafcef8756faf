muster_test(history SYSTEM RUNS muster)
