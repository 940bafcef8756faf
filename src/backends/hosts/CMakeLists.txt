muster_library(backend_hosts USES muster::backend_common)
