muster_test(sim USES muster::backend_sim)
