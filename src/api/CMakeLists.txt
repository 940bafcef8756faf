muster_library(api USES muster::cel muster::cluster muster::measure)
