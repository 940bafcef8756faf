find_package(Threads REQUIRED)

muster_library(probe PORTABLE USES muster::base Threads::Threads ${CMAKE_DL_LIBS})
file(GLOB platforms CONFIGURE_DEPENDS cpu/*.cpp gpu/*.cpp paths/*.cpp)
target_sources(muster_probe PRIVATE ${platforms})
set_target_properties(muster_probe PROPERTIES UNITY_BUILD_BATCH_SIZE 12)
# GCC 12 vectorizes loops of unknown length only when asked to; the CPU's data checks and GEMM need it.
target_compile_options(muster_probe PRIVATE -ftree-vectorize)

add_subdirectory(gloo)

# It must start on other people's hosts, so it needs nothing but glibc.
add_executable(muster-probe main.cpp compat/glibc_floor.cpp)
find_library(STATIC_SSL libssl.a REQUIRED)
find_library(STATIC_CRYPTO libcrypto.a REQUIRED)
target_link_libraries(muster-probe PRIVATE muster::probe muster::agent "${STATIC_SSL}" "${STATIC_CRYPTO}")
# The sanitizers bring the shared C++ library, whose exceptions do not mix with a static one's.
if(NOT MUSTER_SANITIZE)
  target_link_options(muster-probe PRIVATE -static-libstdc++ -static-libgcc LINKER:--gc-sections
                      LINKER:--wrap=arc4random LINKER:--wrap=_dl_find_object)
endif()
set_target_properties(muster-probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
add_dependencies(muster-probe muster_gloo)
