muster_library(nvlink_control USES muster::nvlink_model muster::sqlite Threads::Threads PRIVATE OpenSSL::Crypto)
