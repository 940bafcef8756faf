#pragma once

#include <string>
#include <vector>

#include "groups/rank_order.h"
#include "place/read/reading.h"

// The pods that Kubernetes' batch controllers make.

namespace muster::placement {

/// In the spec of a pod that is yet to be made: its template's nodeName, which would say that it runs
/// already.
inline constexpr const char* kPinnedNodeKey = "pinnedNodeName";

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
std::vector<RoleTemplate> role_templates(Doc& object, const Reading& reading);
struct ControlledPods {
  std::vector<Doc> present;
  /// For an audit, those that it would make and that do not run.
  std::vector<Doc> absent;
};
/// The pods that it would make, named as their hosts are; or for an audit, those that it did make. They have
/// its annotations too, where they lack their own.
ControlledPods pods_of_controller(Doc object, const Reading& reading);

/// What a pod and its replacement have in common: the node rank that they state, or else their host name.
std::string seat_of_pod(const Doc& pod);
/// The largest gang size that the pods state, or 0.
int64_t stated_gang_size(const std::vector<Doc>& pods);
/// The role of a Pod object, as role_templates names it; "pod" if no controller gave it one.
std::string role_of_pod(const Doc& pod);
/// Sorts Pod objects as their launcher ranks them.
void sort_by_rank(std::vector<Doc>& pods, RankOrder order);

}  // namespace muster::placement
