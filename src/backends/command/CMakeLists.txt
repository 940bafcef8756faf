muster_library(backend_command USES muster::backend_common)
