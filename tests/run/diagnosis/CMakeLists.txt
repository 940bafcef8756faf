muster_test(diagnose USES muster::backend_sim)
