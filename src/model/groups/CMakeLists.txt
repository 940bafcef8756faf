muster_library(groups USES muster::doc PRIVATE muster::bytes muster::cel)
