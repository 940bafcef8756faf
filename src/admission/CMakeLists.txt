muster_library(admission USES muster::kube PRIVATE OpenSSL::SSL)
