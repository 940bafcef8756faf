muster_library(crd USES muster::manifest muster::kube PRIVATE muster::placement)
