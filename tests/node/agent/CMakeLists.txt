muster_test(agent USES muster::backend_common)
