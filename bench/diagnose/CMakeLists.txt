add_executable(diagnose_bench main.cpp baselines.cpp scenarios.cpp trial.cpp)
target_link_libraries(diagnose_bench PRIVATE muster::backend_sim fmt::fmt)
set_target_properties(diagnose_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bench")
