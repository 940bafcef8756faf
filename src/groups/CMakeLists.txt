muster_library(groups USES muster::doc PRIVATE muster::cel)
