muster_library(doc USES muster::base PRIVATE nlohmann_json::nlohmann_json PkgConfig::YAML)
