add_library(kube_lab STATIC lab.cpp)
target_link_libraries(kube_lab PUBLIC test_support muster::crd)
