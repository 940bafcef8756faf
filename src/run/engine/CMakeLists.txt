muster_library(engine USES muster::plan PRIVATE PkgConfig::RE2)
