muster_test(kube USES muster::crd)
