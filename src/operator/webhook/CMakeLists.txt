muster_library(webhook USES muster::kube PRIVATE OpenSSL::SSL)
