muster_library(engine SMALL USES muster::plan PRIVATE PkgConfig::RE2)
