muster_library(diagnosis USES muster::cluster PRIVATE muster::abseil)
