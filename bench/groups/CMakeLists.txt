add_executable(groups_bench main.cpp)
target_link_libraries(groups_bench PRIVATE muster::groups fmt::fmt)
set_target_properties(groups_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bench")
