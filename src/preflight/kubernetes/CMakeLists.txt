muster_library(preflight_kubernetes USES muster::preflight muster::admission muster::crd muster::nvsentinel PRIVATE muster::cluster)
