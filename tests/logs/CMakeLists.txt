muster_test(measure USES muster::logs rapidcheck)
