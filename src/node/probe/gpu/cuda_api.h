#pragma once

#include <cstddef>

// What the probe uses of CUDA's driver API. tests/node/probe/abi checks all of it against cuda.h.

namespace muster::probe::cuda {

using Result = int;
using Ordinal = int;
using Address = unsigned long long;
using Context = struct OpaqueContext*;
using Stream = struct OpaqueStream*;
using Event = struct OpaqueEvent*;
using Module = struct OpaqueModule*;
using Function = struct OpaqueFunction*;

constexpr Result kSuccess = 0;
constexpr Result kOutOfMemory = 2;
constexpr Result kDeviceUnavailable = 46;
constexpr Result kNoDevice = 100;
constexpr Result kEccUncorrectable = 214;
constexpr Result kNvlinkUncorrectable = 220;
constexpr Result kContained = 226;
constexpr Result kNotReady = 600;
constexpr Result kIllegalAddress = 700;
constexpr Result kLaunchTimeout = 702;
constexpr Result kPeerAccessAlreadyEnabled = 704;
constexpr Result kHardwareStackError = 714;
constexpr Result kIllegalInstruction = 715;
constexpr Result kMisalignedAddress = 716;
constexpr Result kInvalidAddressSpace = 717;
constexpr Result kInvalidPc = 718;
constexpr Result kLaunchFailed = 719;
constexpr Result kUnknown = 999;

constexpr unsigned kContextBlockingSync = 4;
constexpr unsigned kStreamNonBlocking = 1;
constexpr unsigned kEventDisableTiming = 2;

// F(member, symbol, type). Drivers for CUDA 11.0 and later have them all.
#define MUSTER_CUDA_FUNCTIONS(F)                                                                           \
  F(init, cuInit, Result(unsigned))                                                                        \
  F(driver_version, cuDriverGetVersion, Result(int*))                                                      \
  F(error_name, cuGetErrorName, Result(Result, const char**))                                              \
  F(error_string, cuGetErrorString, Result(Result, const char**))                                          \
  F(device_count, cuDeviceGetCount, Result(int*))                                                          \
  F(device, cuDeviceGet, Result(Ordinal*, int))                                                            \
  F(device_name, cuDeviceGetName, Result(char*, int, Ordinal))                                             \
  F(device_bus, cuDeviceGetPCIBusId, Result(char*, int, Ordinal))                                          \
  F(can_access_peer, cuDeviceCanAccessPeer, Result(int*, Ordinal, Ordinal))                                \
  F(set_context_flags, cuDevicePrimaryCtxSetFlags_v2, Result(Ordinal, unsigned))                           \
  F(retain_context, cuDevicePrimaryCtxRetain, Result(Context*, Ordinal))                                   \
  F(set_current, cuCtxSetCurrent, Result(Context))                                                         \
  F(enable_peer, cuCtxEnablePeerAccess, Result(Context, unsigned))                                         \
  F(memory_info, cuMemGetInfo_v2, Result(size_t*, size_t*))                                                \
  F(allocate, cuMemAlloc_v2, Result(Address*, size_t))                                                     \
  F(allocate_host, cuMemHostAlloc, Result(void**, size_t, unsigned))                                       \
  F(upload, cuMemcpyHtoDAsync_v2, Result(Address, const void*, size_t, Stream))                            \
  F(download, cuMemcpyDtoHAsync_v2, Result(void*, Address, size_t, Stream))                                \
  F(copy, cuMemcpyDtoDAsync_v2, Result(Address, Address, size_t, Stream))                                  \
  F(copy_peer, cuMemcpyPeerAsync, Result(Address, Context, Address, Context, size_t, Stream))              \
  F(create_stream, cuStreamCreateWithPriority, Result(Stream*, unsigned, int))                             \
  F(query_stream, cuStreamQuery, Result(Stream))                                                           \
  F(create_event, cuEventCreate, Result(Event*, unsigned))                                                 \
  F(record_event, cuEventRecord, Result(Event, Stream))                                                    \
  F(query_event, cuEventQuery, Result(Event))                                                              \
  F(elapsed, cuEventElapsedTime, Result(float*, Event, Event))                                             \
  F(load_module, cuModuleLoadData, Result(Module*, const void*))                                           \
  F(get_function, cuModuleGetFunction, Result(Function*, Module, const char*))                             \
  F(launch, cuLaunchKernel,                                                                                \
    Result(Function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Stream, void**, \
           void**))

}  // namespace muster::probe::cuda
