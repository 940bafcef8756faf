find_package(pugixml REQUIRED)
muster_library(logs USES muster::base muster::doc PRIVATE PkgConfig::RE2 pugixml::pugixml)

file(GLOB formats CONFIGURE_DEPENDS */*.cpp)
target_sources(muster_logs PRIVATE ${formats})
set_target_properties(muster_logs PROPERTIES UNITY_BUILD_BATCH_SIZE 10)
muster_replaceable(format_reader.cpp)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS log_profiles.yaml)
file(READ log_profiles.yaml profiles)
file(CONFIGURE OUTPUT log_profiles.inc CONTENT "R\"yaml(@profiles@)yaml\"\n" @ONLY)
target_include_directories(muster_logs PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
