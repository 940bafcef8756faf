add_executable(cable_bench main.cpp ../diagnose/baselines.cpp)
target_link_libraries(cable_bench PRIVATE muster::backend_sim fmt::fmt)
set_target_properties(cable_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bench")
