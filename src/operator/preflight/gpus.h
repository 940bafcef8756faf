#pragma once

#include "base/text.h"
#include "model/groups/membership.h"

namespace muster::preflight {

/// What a GPU is called in this cluster.
struct GpuNames {
  Strings resources = {"nvidia.com/gpu"};
  /// Of Dynamic Resource Allocation.
  Strings device_classes = {"gpu.nvidia.com"};
};

/// Names the container that the check copies, in a pod with several.
inline constexpr const char* kContainerAnnotation = "muster.dev/preflight-container";

/// The container that does a pod's work.
struct MainContainer {
  /// In spec.containers.
  size_t index = 0;
  /// By extended resources and claims.
  int gpus = 0;
  /// It claims all of its node's GPUs.
  bool all_gpus = false;
  /// One of its claims that cannot be read, and so may be for GPUs.
  std::string unread_claim;

  bool may_have_gpus() const { return gpus > 0 || all_gpus || !unread_claim.empty(); }
};

/// The one that kContainerAnnotation names, else the first with the most GPUs. Throws InvalidInput if the
/// annotation names none.
MainContainer main_container(const Doc& pod, const GpuNames& names, const ObjectLookup& lookup);

}  // namespace muster::preflight
