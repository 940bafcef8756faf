muster_library(nvlink_feed USES muster::nvlink_model muster::engine)
