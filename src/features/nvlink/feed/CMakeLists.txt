muster_library(nvlink_feed USES muster::nvlink_rpc muster::prepare)
