muster_library(history USES muster::engine)
