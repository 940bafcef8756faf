muster_library(logging USES muster::base)
