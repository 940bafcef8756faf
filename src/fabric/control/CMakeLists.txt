muster_library(fabric_control USES muster::fabric_model muster::journal Threads::Threads PRIVATE OpenSSL::Crypto)
