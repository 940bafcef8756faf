muster_library(gate USES muster::place muster::crd PRIVATE muster::cluster_handoff)
