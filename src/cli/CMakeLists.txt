find_package(CLI11 REQUIRED)
muster_library(cli USES muster::report muster::journal muster::backend_command muster::backend_hosts
               muster::backend_sim muster::backend_slurm muster::handoff PRIVATE CLI11::CLI11)
target_link_libraries(muster_cli PUBLIC muster::doctor muster::sync)
target_link_libraries(muster_cli PUBLIC muster::operator)
target_link_libraries(muster_cli PUBLIC muster::cluster_handoff muster::setup)
target_link_libraries(muster_cli PUBLIC muster::preflight)
target_link_libraries(muster_cli PUBLIC muster::gate muster::handoff)
target_link_libraries(muster_cli PUBLIC muster::fabric_rpc muster::fabric_admit muster::fabric_feed)
target_link_libraries(muster_cli PUBLIC muster::preflight_kubernetes)
target_link_libraries(muster_cli PUBLIC muster::conformance)
# The one file that includes CLI11 takes long to compile and seldom changes.
set_source_files_properties(command_line.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -O1)

add_executable(muster main.cpp)
target_link_libraries(muster PRIVATE muster::cli)
set_target_properties(muster PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
add_dependencies(muster muster-probe muster-preflight)

# muster finds the programs for nodes beside itself. kubectl finds its plugins by name.
install(TARGETS muster muster-probe DESTINATION bin)
install(DIRECTORY "${PROJECT_BINARY_DIR}/muster-probe-cpu" DESTINATION bin)
file(CREATE_LINK muster "${PROJECT_BINARY_DIR}/kubectl-muster" SYMBOLIC)
install(FILES "${PROJECT_BINARY_DIR}/kubectl-muster" DESTINATION bin)
