muster_test(admission USES muster::admission)
