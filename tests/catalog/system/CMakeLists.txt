muster_test(catalog_system SYSTEM USES muster::doc RUNS muster)
