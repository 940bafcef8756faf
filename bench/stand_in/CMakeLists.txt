add_executable(kubelet_stand_in main.cpp)
target_link_libraries(kubelet_stand_in PRIVATE muster::kube fmt::fmt)
set_target_properties(kubelet_stand_in PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bench")
