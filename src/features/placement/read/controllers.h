#pragma once

#include <string>
#include <vector>

#include "features/placement/read/reading.h"

// The pods that Kubernetes' batch controllers make.

namespace muster::placement {

/// In the spec of a pod that is yet to be made: its template's nodeName, which would say that it runs
/// already.
inline constexpr const char* kPinnedNodeKey = "pinnedNodeName";

/// In a pod's metadata: the role of the template that it is made from, and its MPIJob's slotsPerWorker.
inline constexpr const char* kTemplateKey = "templateRole";
inline constexpr const char* kSlotsKey = "slotsPerWorker";

/// One pod template of a manifest.
struct RoleTemplate {
  std::string role;
  /// With its `metadata` and `spec`.
  Doc* pod_template = nullptr;
  /// So many Jobs or groups, each of so many pods.
  int64_t copies = 1;
  int64_t pods = 1;
  /// The index label of its first pod: 1 where a leader or launcher has taken 0.
  int64_t first_index = 0;
  /// Those of a replicated job.
  Doc annotations;
};

/// JobSet, Job, LeaderWorkerSet, PyTorchJob and MPIJob.
const Strings& controller_kinds();

// For an object of one of those kinds. Each throws InvalidInput.

/// They point into `object`.
std::vector<RoleTemplate> role_templates(Doc& object, const ReadContext& reading);
struct ControlledPods {
  std::vector<Doc> present;
  /// For an audit, those that it would make and that do not run.
  std::vector<Doc> absent;
};
/// The pods that it would make, named as their hosts are; or for an audit, those that it did make. They have
/// its annotations too, where they lack their own.
ControlledPods pods_of_controller(Doc object, const ReadContext& reading);

}  // namespace muster::placement
