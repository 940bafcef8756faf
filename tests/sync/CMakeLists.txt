muster_test(sync USES muster::sync)
