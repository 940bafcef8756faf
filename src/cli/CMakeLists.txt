find_package(CLI11 REQUIRED)
muster_library(cli USES muster::report muster::journal muster::backend_command muster::backend_hosts
               muster::backend_sim PRIVATE CLI11::CLI11)
# The one file that includes CLI11 takes long to compile and seldom changes.
set_source_files_properties(command_line.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -O1)

add_executable(muster main.cpp)
target_link_libraries(muster PRIVATE muster::cli)
set_target_properties(muster PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
add_dependencies(muster muster-probe)
