muster_library(cluster_handoff USES muster::handoff muster::crd muster::nvsentinel)
