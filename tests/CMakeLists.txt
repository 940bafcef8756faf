find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

# Optimising test code would cost more time than it saves.
add_compile_options(-O0)
add_custom_target(unit_tests)

add_subdirectory(support)

# tests/ mirrors src/.
file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  get_filename_component(folder "${suite}" DIRECTORY)
  if(NOT folder MATCHES "/support$")
    add_subdirectory("${folder}")
  endif()
endforeach()
