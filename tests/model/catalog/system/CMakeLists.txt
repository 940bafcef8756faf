muster_test(catalog_system SYSTEM USES muster::plan RUNS muster)
