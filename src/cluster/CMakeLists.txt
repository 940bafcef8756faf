muster_library(cluster USES muster::doc)
