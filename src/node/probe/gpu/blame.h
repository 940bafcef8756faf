#pragma once

#include <string_view>

#include "node/probe/failure.h"
#include "node/probe/gpu/cuda_api.h"
#include "node/probe/gpu/nccl_api.h"

namespace muster::probe {

/// What a GPU was doing when a call failed.
enum class GpuStage {
  kOpening,
  /// Working, with no other node involved.
  kAlone,
  /// Connected to other nodes, whose end can fault this GPU's kernels as they reach across NVLink.
  kWithPeers,
};

/// When in doubt, these accuse no hardware.
Cause blame_cuda(cuda::Result result, GpuStage stage);
/// For a GPU that itself still works. `text` is NCCL's own account.
Cause blame_nccl(nccl::Result result, std::string_view text, bool connecting);

}  // namespace muster::probe
