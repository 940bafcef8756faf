find_package(absl REQUIRED)
muster_library(cel USES muster::doc PRIVATE PkgConfig::RE2 absl::strings absl::time)
