muster_test(sync USES muster::topology_sync)
