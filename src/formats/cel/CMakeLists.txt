muster_library(cel USES muster::doc PRIVATE muster::bytes PkgConfig::RE2 muster::abseil)
