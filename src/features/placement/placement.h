#pragma once

#include <optional>
#include <string>
#include <vector>

#include "features/placement/cluster_state.h"
#include "features/placement/workload.h"

namespace muster::placement {

/// What became of one of the workload's constraints.
struct Judgement {
  /// Into Workload::constraints.
  size_t constraint = 0;
  /// Whether the scheduler was told of it; nothing if that is not known. It says nothing of the outcome.
  std::optional<bool> propagated;
  std::string not_propagated;
  bool satisfied = false;
  /// The narrowest level of which one domain holds the group, or else "cluster" or "node"; and that domain's
  /// label. Empty for a group without nodes.
  std::string reached;
  std::string reached_value;
  /// 1 if satisfied; else the depth reached over the depth asked for, the cluster's being 0.
  double score = 0;
  /// Why it is not satisfied.
  std::string why;
};

struct Placement {
  /// Why the gang was not placed. If it is set, no pod has a node.
  std::string refusal;
  /// By pod. Empty for a pod without one.
  Strings nodes;
  /// How many pods were to be placed, and how many of them fit together.
  size_t needed = 0;
  size_t fit = 0;
  std::vector<Judgement> judgements;
  /// The mean score of the constraints in force, each weighted by its pods. 1 if there are none.
  double score = 0;
  /// False if the search reached its limit, so that a placement, or one that meets more preferences, may
  /// exist.
  bool exhaustive = true;
  Strings warnings;
};

enum class Scaling {
  kWhole,
  /// The pods that the workload cannot start without, then each further step of scaling that fits.
  kAsFarAsFits,
};

/// Places the pods that have no node yet. The same input always gives the same result.
Placement place_gang(const GangSpec& workload, const ClusterState& site, Scaling scaling = Scaling::kWhole);

/// Judges where the workload's pods run, passing over those that do not. Throws CouldNotTest if none does, or
/// if the site lacks the node of one.
Placement audit_gang(const GangSpec& workload, const ClusterState& site);

/// For each constraint in force that is not satisfied: "train-0 prefers one clique, and reached block: ...".
Strings misses_of(const GangSpec& workload, const Placement& placement);

}  // namespace muster::placement
