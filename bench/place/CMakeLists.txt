add_executable(place_bench main.cpp)
target_link_libraries(place_bench PRIVATE muster::placement fmt::fmt)
set_target_properties(place_bench PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bench")
