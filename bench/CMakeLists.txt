# Not for <limits> and the like, which the scripts' names would hide.
add_compile_options("SHELL:-iquote ${CMAKE_CURRENT_SOURCE_DIR}")

# Each folder is one benchmark.
file(GLOB benchmarks CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(benchmark IN LISTS benchmarks)
  get_filename_component(folder "${benchmark}" DIRECTORY)
  add_subdirectory("${folder}")
endforeach()
