add_library(kube_lab STATIC lab.cpp "${PROJECT_SOURCE_DIR}/tests/system/muster.cpp")
target_link_libraries(kube_lab PUBLIC test_support muster::crd)
