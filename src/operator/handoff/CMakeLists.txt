muster_library(handoff USES muster::convictions muster::crd muster::nvsentinel)
