muster_library(preflight SMALL USES muster::groups muster::backend_hosts muster::nvsentinel PRIVATE muster::markup OpenSSL::Crypto)
add_subdirectory(pod)
