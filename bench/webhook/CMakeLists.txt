add_executable(webhook_bench main.cpp)
target_link_libraries(webhook_bench PRIVATE muster::operator_preflight fmt::fmt)
set_target_properties(webhook_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bench")
