muster_library(gate USES muster::place muster::crd)
