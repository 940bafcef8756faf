#pragma once

#include "node/probe/gpu/cuda_api.h"

// What the probe uses of cuBLAS 11 to 13. tests/node/probe/abi checks all of it against cublas_v2.h.

namespace muster::probe::cublas {

using Status = int;
using Handle = struct OpaqueHandle*;

constexpr Status kSuccess = 0;
constexpr int kAsIs = 0;
constexpr int kTransposed = 1;
constexpr int kFloat = 0;
constexpr int kBfloat16 = 14;
constexpr int kComputeFloat = 68;
constexpr int kDefaultAlgorithm = -1;

// F(member, symbol, type)
#define MUSTER_CUBLAS_FUNCTIONS(F)                                                                     \
  F(create, cublasCreate_v2, Status(Handle*))                                                          \
  F(set_stream, cublasSetStream_v2, Status(Handle, cuda::Stream))                                      \
  F(gemm, cublasGemmEx,                                                                                \
    Status(Handle, int, int, int, int, int, const void*, const void*, int, int, const void*, int, int, \
           const void*, void*, int, int, int, int))
#define MUSTER_CUBLAS_OPTIONAL_FUNCTIONS(F) F(status_name, cublasGetStatusName, const char*(Status))

}  // namespace muster::probe::cublas
