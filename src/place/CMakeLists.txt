muster_library(place USES muster::cluster muster::groups)

file(GLOB parts CONFIGURE_DEPENDS */*.cpp)
target_sources(muster_place PRIVATE ${parts})
set_target_properties(muster_place PROPERTIES UNITY_BUILD_BATCH_SIZE 10)
