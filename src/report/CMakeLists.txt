muster_library(report USES muster::engine)
