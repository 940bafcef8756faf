muster_test(base USES muster::base rapidcheck)
