muster_test(conformance_command SYSTEM RUNS muster)
