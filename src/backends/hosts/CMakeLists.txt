muster_library(backend_hosts SMALL USES muster::backend_common)
