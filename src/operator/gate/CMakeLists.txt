muster_library(gate USES muster::placement muster::crd PRIVATE muster::handoff)
