muster_test(setup USES muster::setup)
