muster_library(manifest USES muster::cel muster::cluster muster::logs)
