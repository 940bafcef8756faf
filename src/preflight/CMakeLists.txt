muster_library(preflight USES muster::groups muster::report muster::backend_hosts PRIVATE OpenSSL::Crypto)
add_subdirectory(pod)
