find_package(CLI11 REQUIRED)
muster_library(cli USES muster::backend_factory
               muster::conformance muster::convictions muster::doctor muster::explain muster::gate muster::handoff muster::install
               muster::nvlink_admit muster::nvlink_feed muster::nvlink_rpc muster::operator_preflight muster::report
               muster::runs muster::topology_sync muster::acceptance muster::health muster::status
               PRIVATE CLI11::CLI11)
# The one file that includes CLI11 takes long to compile and seldom changes.
set_source_files_properties(command_line.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -O1)

add_executable(muster main.cpp)
target_link_libraries(muster PRIVATE muster::cli)
if(NOT MUSTER_SANITIZE)
  # Its malloc saves a fifth of a large command's time. Its `new` would abort where the C++ library's throws, so that comes first.
  find_library(MIMALLOC mimalloc REQUIRED)
  target_link_libraries(muster PRIVATE stdc++ "${MIMALLOC}")
endif()
set_target_properties(muster PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
add_dependencies(muster muster-probe muster-preflight)

# The tarball keeps its libraries there. RPATH, unlike RUNPATH, also serves the libraries' own needs.
set_target_properties(muster PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN/libraries")
target_link_options(muster PRIVATE LINKER:--disable-new-dtags)
# kubectl finds its plugins by name.
file(CREATE_LINK muster "${PROJECT_BINARY_DIR}/kubectl-muster" SYMBOLIC)
