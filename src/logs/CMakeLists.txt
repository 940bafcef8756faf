find_package(pugixml REQUIRED)
muster_library(logs USES muster::base muster::doc PRIVATE PkgConfig::RE2 pugixml::pugixml ZLIB::ZLIB)

file(GLOB formats CONFIGURE_DEPENDS */*.cpp)
target_sources(muster_logs PRIVATE ${formats})
set_target_properties(muster_logs PROPERTIES UNITY_BUILD_BATCH_SIZE 10)
muster_replaceable(format_reader.cpp)

foreach(name log_profiles kernel_rules)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${name}.yaml)
  file(READ ${name}.yaml text)
  file(CONFIGURE OUTPUT ${name}.inc CONTENT "R\"yaml(@text@)yaml\"\n" @ONLY)
endforeach()
target_include_directories(muster_logs PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
