muster_test(inference USES muster::diagnosis)
