muster_library(crd USES muster::api muster::kube PRIVATE muster::place)
