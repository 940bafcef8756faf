muster_test(explain_system SYSTEM RUNS muster)
