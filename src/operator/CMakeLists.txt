muster_library(operator USES muster::backend_kubernetes muster::conformance muster::crd muster::report)
