muster_library(catalog USES muster::api PRIVATE PkgConfig::RE2)

file(GLOB_RECURSE data CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/catalog/*")
set(embedded "${CMAKE_CURRENT_BINARY_DIR}/generated/builtin_files.cpp")
add_custom_command(
  OUTPUT "${embedded}"
  COMMAND "${CMAKE_COMMAND}" "-DFOLDER=${PROJECT_SOURCE_DIR}/catalog" "-DOUTPUT=${embedded}"
          -P "${PROJECT_SOURCE_DIR}/cmake/EmbedCatalog.cmake"
  DEPENDS ${data} "${PROJECT_SOURCE_DIR}/cmake/EmbedCatalog.cmake")
target_sources(muster_catalog PRIVATE "${embedded}")
set_source_files_properties("${embedded}" PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
