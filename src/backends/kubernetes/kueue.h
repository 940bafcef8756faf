#pragma once

#include "backends/kubernetes/blueprint.h"
#include "clients/kube/client.h"

// A queue with a topology chooses each pod's node itself, from the Job's template. So under Kueue the
// template names the group's nodes, and a pod takes the rank of the node that it was given.

namespace muster::kubernetes {

/// On a pod under Kueue: its place in the group, which need not be its index in the Job.
inline constexpr const char* kRankAnnotation = "muster.dev/rank";
/// On the Jobs and pods of a set that is split into one Job for each node: the set's name, and the Job's
/// place in it.
inline constexpr const char* kSetLabel = "muster.dev/pod-set";
inline constexpr const char* kPartAnnotation = "muster.dev/part";

/// Fills in what `site` says of Kueue. Throws ApiError.
void look_for_kueue(const kube::Client& client, RunScope& site);

bool is_under_kueue(const RunScope& site, const Cohort& cohort);

/// What Kueue tells nodes apart by, and how many GPUs one offers.
struct QueuedNode {
  std::string hostname;
  int64_t gpus = 0;
};
QueuedNode queued_node(const Doc& node, const std::string& name);

/// `job`, confined to `nodes`. Kueue would stack pods of which two fit a node, so those get a Job each.
std::vector<Doc> jobs_for_kueue(Doc job, const std::vector<QueuedNode>& nodes);
/// What the names of a split set's Jobs start with.
std::string part_prefix(const std::string& set);

/// Cuts a Workload down to `job`, its owner's name, and `words`: why it does not run, if Kueue has said.
void trim_workload(Doc& workload);

}  // namespace muster::kubernetes
