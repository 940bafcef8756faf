muster_test(groups USES muster::groups)
