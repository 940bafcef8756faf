#pragma once

#include <array>

#include "node/probe/gpu/cuda_api.h"

// What the probe uses of NCCL 2.7 and later. tests/node/probe/abi checks all of it against nccl.h.

namespace muster::probe::nccl {

using Result = int;
using Comm = struct OpaqueComm*;

struct UniqueId {
  std::array<char, 128> bytes;
};

constexpr Result kSuccess = 0;
constexpr Result kUnhandledCudaError = 1;
constexpr Result kSystemError = 2;
constexpr Result kInvalidArgument = 4;
constexpr Result kInvalidUsage = 5;
constexpr Result kRemoteError = 6;
constexpr Result kInProgress = 7;
constexpr int kFloat = 7;
constexpr int kSum = 0;

// F(member, symbol, type)
#define MUSTER_NCCL_FUNCTIONS(F)                                                                         \
  F(version, ncclGetVersion, Result(int*))                                                               \
  F(error_string, ncclGetErrorString, const char*(Result))                                               \
  F(unique_id, ncclGetUniqueId, Result(UniqueId*))                                                       \
  F(init_rank, ncclCommInitRank, Result(Comm*, int, UniqueId, int))                                      \
  F(async_error, ncclCommGetAsyncError, Result(Comm, Result*))                                           \
  F(destroy, ncclCommDestroy, Result(Comm))                                                              \
  F(all_reduce, ncclAllReduce, Result(const void*, void*, size_t, int, int, Comm, cuda::Stream))         \
  F(all_gather, ncclAllGather, Result(const void*, void*, size_t, int, Comm, cuda::Stream))              \
  F(reduce_scatter, ncclReduceScatter, Result(const void*, void*, size_t, int, int, Comm, cuda::Stream)) \
  F(send, ncclSend, Result(const void*, size_t, int, int, Comm, cuda::Stream))                           \
  F(receive, ncclRecv, Result(void*, size_t, int, int, Comm, cuda::Stream))                              \
  F(group_start, ncclGroupStart, Result())                                                               \
  F(group_end, ncclGroupEnd, Result())
#define MUSTER_NCCL_OPTIONAL_FUNCTIONS(F) F(last_error, ncclGetLastError, const char*(Comm))

}  // namespace muster::probe::nccl
