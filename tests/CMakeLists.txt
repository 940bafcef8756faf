find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

# Optimising test code would cost more time than it saves.
add_compile_options(-O0)
add_custom_target(unit_tests)

add_subdirectory(support)

# tests/ mirrors src/. A suite adds the folders below it itself.
file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt */*/CMakeLists.txt)
foreach(suite IN LISTS suites)
  get_filename_component(folder "${suite}" DIRECTORY)
  get_filename_component(parent "${folder}" DIRECTORY)
  if(NOT folder MATCHES "/support$" AND (parent STREQUAL CMAKE_CURRENT_SOURCE_DIR OR NOT EXISTS "${parent}/CMakeLists.txt"))
    add_subdirectory("${folder}")
  endif()
endforeach()
