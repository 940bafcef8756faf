muster_library(measure USES muster::base muster::doc PRIVATE PkgConfig::RE2)
