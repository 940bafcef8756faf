muster_library(preflight USES muster::groups muster::report muster::backend_hosts muster::nvsentinel PRIVATE OpenSSL::Crypto)
add_subdirectory(pod)
