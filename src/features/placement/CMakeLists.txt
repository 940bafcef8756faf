muster_library(placement USES muster::cluster muster::groups)

file(GLOB parts CONFIGURE_DEPENDS */*.cpp)
target_sources(muster_placement PRIVATE ${parts})
set_target_properties(muster_placement PROPERTIES UNITY_BUILD_BATCH_SIZE 10)
