muster_library(backend_sim USES muster::engine)
