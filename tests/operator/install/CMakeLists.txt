muster_test(setup USES muster::install)
