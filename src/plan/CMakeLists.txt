muster_library(plan USES muster::catalog)
