add_custom_target(gpu_doubles)

# gpu_double(NAME SOVERSION SOURCE...) makes libNAME.so.SOVERSION. config.h says how to use them.
function(gpu_double name soversion)
  add_library(double_${name} SHARED ${ARGN})
  set_target_properties(double_${name} PROPERTIES OUTPUT_NAME ${name} SOVERSION ${soversion})
  target_include_directories(double_${name} PRIVATE "${PROJECT_SOURCE_DIR}/tests")
  # Unlike other test code, they do real arithmetic.
  target_compile_options(double_${name} PRIVATE -O2 -ftree-vectorize)
  target_link_libraries(double_${name} PRIVATE muster::probe)
  if(NOT name STREQUAL "cuda")
    target_link_libraries(double_${name} PRIVATE double_cuda)
  endif()
  add_dependencies(gpu_doubles double_${name})
endfunction()

gpu_double(cuda 1 config.cpp cuda.cpp machine.cpp ptx.cpp)
gpu_double(cublas 13 cublas.cpp)
gpu_double(nccl 2 hub.cpp nccl.cpp)
gpu_double(nvidia-ml 1 nvml.cpp)
