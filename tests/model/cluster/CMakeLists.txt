muster_test(cluster USES muster::cluster)
