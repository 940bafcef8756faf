muster_library(operator USES muster::backend_kubernetes muster::crd muster::report)
