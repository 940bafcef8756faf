muster_library(backend_kubernetes USES muster::backend_common muster::kube PRIVATE muster::groups)
