#include "node/probe/gpu/blame.h"

#include <algorithm>
#include <array>

#include "base/gpu_errors.h"

namespace muster::probe {
namespace {

/// NCCL reports a small /dev/shm or a low ulimit with the same code as a dead link.
constexpr auto kSetupSigns = std::to_array<std::string_view>(
    {"/dev/shm", "shared memory", "no space left", "out of memory", "cannot allocate memory",
     "too many open files", "no socket interface", "driver version is insufficient", "no kernel image",
     "net plugin", "operation not permitted", "permission denied"});

}  // namespace

Cause blame_cuda(cuda::Result result, GpuStage stage) {
  using enum GpuErrorKind;
  const GpuErrorKind kind = kind_of_cuda_error(result).value_or(kCall);
  if (result == cuda::kEccUncorrectable) return Cause::kDevice;
  if (kind == kBusy) return Cause::kBusy;
  if (result == cuda::kOutOfMemory) return stage == GpuStage::kOpening ? Cause::kBusy : Cause::kSetup;
  // The probe's own kernels are known to be right. At the start, "unknown error" is as often a kernel module
  // that is not loaded.
  const bool fault =
      kind != kSetup && kind != kCall && (result != cuda::kUnknown || stage != GpuStage::kOpening);
  if (!fault) return Cause::kSetup;
  return stage == GpuStage::kWithPeers ? Cause::kPeer : Cause::kDevice;
}

Cause blame_nccl(nccl::Result result, std::string_view text, bool connecting) {
  if (result == nccl::kRemoteError) return Cause::kPeer;
  if (result == nccl::kInvalidArgument || result == nccl::kInvalidUsage) return Cause::kSetup;
  if (result == nccl::kUnhandledCudaError && connecting) return Cause::kSetup;
  const std::string lower = to_lower(text);
  const bool setup =
      std::ranges::any_of(kSetupSigns, [&](std::string_view sign) { return contains(lower, sign); });
  return setup ? Cause::kSetup : Cause::kPeer;
}

}  // namespace muster::probe
