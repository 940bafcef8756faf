muster_test(engine USES muster::report muster::journal)
