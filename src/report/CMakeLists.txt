muster_library(report USES muster::engine muster::fabric_model)
