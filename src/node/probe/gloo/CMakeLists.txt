find_library(GLOO_LIBRARY gloo REQUIRED)

add_library(muster_gloo MODULE plugin.cpp)
target_include_directories(muster_gloo PRIVATE "${PROJECT_SOURCE_DIR}/src")
target_compile_options(muster_gloo PRIVATE -O3)
target_link_libraries(muster_gloo PRIVATE "${GLOO_LIBRARY}")
# RPATH, unlike RUNPATH, also serves the libraries' own needs, and comes before LD_LIBRARY_PATH.
target_link_options(muster_gloo PRIVATE LINKER:--disable-new-dtags)
set_target_properties(muster_gloo PROPERTIES
  OUTPUT_NAME muster-gloo
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/muster-probe-cpu"
  BUILD_WITH_INSTALL_RPATH ON
  INSTALL_RPATH "$ORIGIN")
# For another machine, scripts/portable-probe adds the libraries.
if(CMAKE_CROSSCOMPILING)
  return()
endif()
add_custom_command(TARGET muster_gloo POST_BUILD VERBATIM
  COMMAND "${CMAKE_COMMAND}" "-DPLUGIN=$<TARGET_FILE:muster_gloo>" -P "${CMAKE_CURRENT_SOURCE_DIR}/Bundle.cmake")
