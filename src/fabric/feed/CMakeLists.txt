muster_library(fabric_feed USES muster::fabric_model muster::engine)
