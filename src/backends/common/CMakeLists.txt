muster_library(backend_common USES muster::engine muster::agent OpenSSL::SSL)
