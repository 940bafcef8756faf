muster_library(cel USES muster::doc PRIVATE PkgConfig::RE2 muster::abseil)
