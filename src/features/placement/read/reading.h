#pragma once

#include <optional>
#include <string>
#include <vector>

#include "features/placement/workload.h"
#include "model/groups/layout.h"

// The readers throw InvalidInput.

namespace muster::placement {

/// The most pods that a workload may have.
constexpr int64_t kMostPods = 1 << 17;

/// What a manifest is read with.
struct ReadContext {
  /// What messages call it.
  std::string source;
  std::vector<Topology> topologies;
  /// For constraints that name no topology.
  std::string fallback_topology;
  /// They take the place of the pods' own.
  Labels annotations;
  std::optional<JobLayout> layout;
  /// For a manifest that names none.
  std::string ns = "default";
  /// For an audit: Pod objects, among which the workload's are found, in place of those that it would make.
  const std::vector<Doc>* running = nullptr;
};

/// The one PodCliqueSet, JobSet, Job, LeaderWorkerSet, PyTorchJob or MPIJob among `objects`; or null if there
/// are only Pods.
const Doc* workload_object(const std::vector<Doc>& objects, const std::string& source);
/// That workload, or else the Pods as one gang. A native PodGroup that its pods name is read too.
GangSpec read_workload(const std::vector<Doc>& objects, const ReadContext& reading);

/// Pods as one gang, constrained by their annotations. One that has spec.nodeName runs there. `companions`
/// may hold native PodGroups. `absent` are members that neither run nor wait: unless a pod has taken its
/// place, each keeps its ranks, so that the others keep theirs.
GangSpec read_pods(const std::string& name, std::vector<Doc> pods, const ReadContext& reading,
                   const std::vector<Doc>& companions = {}, std::vector<Doc> absent = {});

/// `count` pods that each take a node, as a Slurm job's tasks do. `gpus` may be 0.
GangSpec whole_nodes(int64_t count, int64_t gpus, const ReadContext& reading);

/// Throws if `after` adds, removes or changes a PodCliqueSet's constraint. It may move packDomain to
/// pack.required, and supply a missing topologyName.
void check_update(const Doc& before, const Doc& after, const std::string& source);

}  // namespace muster::placement
