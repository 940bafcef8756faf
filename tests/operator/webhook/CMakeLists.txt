muster_test(admission USES muster::webhook)
