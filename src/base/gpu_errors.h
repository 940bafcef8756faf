#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

// What each error of CUDA 13.0 and NCCL 2.28 says of a GPU. The runtime and the driver share their numbers.

namespace muster {

enum class GpuErrorKind {
  /// The GPU reports a fault of its own. No other kind convicts it.
  kHardware,
  /// A kernel went wrong in a way that a bug explains.
  kKernel,
  /// Hardware, a peer or the program may be the cause.
  kUnclear,
  kSetup,
  kBusy,
  /// A call was refused, as for a wrong argument.
  kCall,
};

struct GpuError {
  int code;
  GpuErrorKind kind;
  /// RE2, for how it is printed.
  const char* pattern;
  /// What an operator should know that its own words do not say.
  const char* hint = "";
};

inline constexpr auto kCudaErrors = [] {
  using enum GpuErrorKind;
  return std::to_array<GpuError>({
      {214, kHardware, "uncorrectable ECC error|CUDA_ERROR_ECC_UNCORRECTABLE"},
      {220, kHardware, "uncorrectable NVLink error|CUDA_ERROR_NVLINK_UNCORRECTABLE"},

      {700, kKernel, "illegal memory access"},
      {710, kKernel, "device-side assert triggered"},
      {714, kKernel, "hardware stack error"},
      {715, kKernel, "illegal instruction was"},
      {716, kKernel, "(?i:cuda).*misaligned address"},
      {717, kKernel, "not supported on global/shared address space"},
      {718, kKernel, "invalid program counter"},
      {721, kKernel, "tensor memory not completely freed"},

      {53, kUnclear, "launch failure in prior launch"},
      {226, kUnclear, "Invalid access of peer GPU memory"},
      {702, kUnclear, "launch timed out and was terminated"},
      {719, kUnclear, "unspecified launch failure"},
      {999, kUnclear, "CUDA unknown error"},

      {46, kBusy, "busy or unavailable"},
      {216, kBusy, "exclusive-thread device already in use"},

      {2, kSetup, "(?:CUDA|Cuda|HIP) (?:failure|error).*out of memory|CUDA out of memory"},
      {34, kSetup, "CUDA driver is a stub library"},
      {35, kSetup, "driver version is insufficient"},
      {36, kSetup, "not supported in the installed CUDA driver"},
      {100, kSetup, "no CUDA-capable device is detected"},
      {102, kSetup, "valid Grid license"},
      {209, kSetup, "no kernel image is available"},
      {217, kSetup, "peer access is not supported between"},
      {218, kSetup, "PTX JIT compilation failed"},
      {221, kSetup, "PTX JIT compiler library not found"},
      {222, kSetup, "compiled with an unsupported toolchain"},
      {223, kSetup, "PTX JIT compilation was disabled"},
      {802, kSetup, "system not yet initialized",
       "the NVLink fabric is not up; is the fabric manager running?"},
      {803, kSetup, "unsupported display driver / cuda driver"},
      {804, kSetup, "forward compatibility was attempted"},
      {805, kSetup, "MPS client failed to connect"},
      {806, kSetup, "MPS server and the MPS client failed"},
      {807, kSetup, "MPS server is not ready"},
      {808, kSetup, "required to create MPS client"},
      {809, kSetup, "required to support device connections"},
      {810, kSetup, "MPS client has been terminated"},
  });
}();

/// All the others, as ranges. 101, no such device, is also what a program is told of a GPU that has gone.
inline constexpr auto kCudaCallErrors = std::to_array<std::pair<int, int>>(
    {{1, 1},     {3, 9},     {12, 13},   {16, 28},   {31, 32},   {37, 37},   {43, 45},   {49, 49},
     {52, 52},   {65, 69},   {98, 98},   {101, 101}, {103, 103}, {127, 127}, {200, 202}, {205, 208},
     {210, 213}, {215, 215}, {219, 219}, {224, 225}, {300, 304}, {400, 402}, {500, 500}, {600, 600},
     {701, 701}, {703, 705}, {708, 709}, {711, 713}, {720, 720}, {800, 801}, {811, 812}, {900, 916}});

/// None of them convicts: NCCL's own warning before it has the cause. 7, in progress, is no error.
inline constexpr auto kNcclErrors = [] {
  using enum GpuErrorKind;
  return std::to_array<GpuError>({
      {1, kUnclear, "unhandled cuda error|ncclUnhandledCudaError"},
      {2, kUnclear, "unhandled system error|ncclSystemError"},
      {3, kUnclear, "internal error - please report|ncclInternalError"},
      {4, kSetup,
       "invalid argument \\(run with NCCL|Test NCCL failure .*'invalid argument|ncclInvalidArgument:"},
      {5, kSetup, "invalid usage \\(run with NCCL|Test NCCL failure .*'invalid usage|ncclInvalidUsage:"},
      {6, kUnclear, "remote process exited or there was a network error|ncclRemoteError"},
  });
}();

/// Nothing for a number that a later CUDA has added.
constexpr std::optional<GpuErrorKind> kind_of_cuda_error(int code) {
  for (const GpuError& error : kCudaErrors) {
    if (error.code == code) return error.kind;
  }
  const auto holds = [&](std::pair<int, int> range) { return code >= range.first && code <= range.second; };
  return std::ranges::any_of(kCudaCallErrors, holds) ? std::optional(GpuErrorKind::kCall) : std::nullopt;
}

}  // namespace muster
