muster_test(measure USES muster::measure rapidcheck)
