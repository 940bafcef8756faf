muster_library(preflight USES muster::plan muster::groups)
