muster_library(diagnosis USES muster::cluster PRIVATE muster::abseil)
file(GLOB sources CONFIGURE_DEPENDS cables/*.cpp collectives/*.cpp)
target_sources(muster_diagnosis PRIVATE ${sources})
