muster_library(operator USES muster::place muster::cluster_handoff muster::backend_kubernetes muster::conformance muster::crd muster::report)
