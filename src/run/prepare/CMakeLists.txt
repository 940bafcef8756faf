muster_library(prepare USES muster::convictions PRIVATE muster::logging)
