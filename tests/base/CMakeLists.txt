muster_test(base USES muster::bytes rapidcheck stepped_clock)
