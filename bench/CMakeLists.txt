include_directories(.)

# Each folder is one benchmark.
file(GLOB benchmarks CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(benchmark IN LISTS benchmarks)
  get_filename_component(folder "${benchmark}" DIRECTORY)
  add_subdirectory("${folder}")
endforeach()
