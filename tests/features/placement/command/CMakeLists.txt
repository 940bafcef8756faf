muster_test(place_command SYSTEM USES muster::doc RUNS muster)
