# muster-probe alone, for scripts/portable-probe. LIBRARIES holds the target's OpenSSL and Gloo, and the headers of fmt and RapidJSON.
cmake_minimum_required(VERSION 3.25)
project(muster VERSION ${MUSTER_VERSION} LANGUAGES CXX)

get_filename_component(PROJECT_SOURCE_DIR ../.. ABSOLUTE)
include(../Compiler.cmake)
include(../Targets.cmake)
# GCC 14 reports these inside fmt 9, in correct code.
add_compile_options(-Wno-array-bounds -Wno-stringop-overflow)

set(triplet ${CMAKE_SYSTEM_PROCESSOR}-linux-gnu)
include_directories(SYSTEM "${LIBRARIES}/usr/include" "${LIBRARIES}/usr/include/${triplet}")
add_library(fmt::fmt-header-only INTERFACE IMPORTED)
target_compile_definitions(fmt::fmt-header-only INTERFACE FMT_HEADER_ONLY)
set(OPENSSL_INCLUDE_DIR "${LIBRARIES}/usr/include")
set(STATIC_SSL "${LIBRARIES}/usr/lib/${triplet}/libssl.a")
set(STATIC_CRYPTO "${LIBRARIES}/usr/lib/${triplet}/libcrypto.a")
file(GLOB_RECURSE GLOO_LIBRARY "${LIBRARIES}/usr/lib/libgloo.so")

foreach(folder base node/agent node/probe)
  add_subdirectory(../../src/${folder} ${folder})
endforeach()
