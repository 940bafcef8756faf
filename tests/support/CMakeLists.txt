file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(test_support STATIC ${sources})
target_include_directories(test_support PUBLIC "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(test_support PUBLIC muster::doc fmt::fmt GTest::gmock_main)
set_source_files_properties(paths.cpp PROPERTIES COMPILE_DEFINITIONS
  "MUSTER_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";MUSTER_BUILD_DIR=\"${PROJECT_BINARY_DIR}\"")

add_subdirectory(kube)
add_subdirectory(nvsentinel)
add_subdirectory(clock)
