muster_library(manifest SMALL USES muster::cel muster::cluster muster::logs)
