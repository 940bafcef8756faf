muster_library(engine USES muster::plan)
