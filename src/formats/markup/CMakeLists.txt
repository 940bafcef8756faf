find_package(pugixml REQUIRED)
muster_library(markup USES muster::base PRIVATE pugixml::pugixml)
