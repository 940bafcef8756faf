muster_library(operator_preflight USES muster::preflight muster::webhook muster::crd muster::nvsentinel PRIVATE muster::cluster)
