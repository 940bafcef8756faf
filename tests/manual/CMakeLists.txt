muster_test(manual SYSTEM RUNS muster)
