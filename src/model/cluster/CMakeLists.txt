muster_library(cluster USES muster::doc PRIVATE muster::logs PkgConfig::RE2)
file(GLOB topology_sources CONFIGURE_DEPENDS topology/*.cpp)
target_sources(muster_cluster PRIVATE ${topology_sources})
set_target_properties(muster_cluster PROPERTIES UNITY_BUILD_BATCH_SIZE 9)
