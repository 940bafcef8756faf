#pragma once

#include <optional>
#include <vector>

#include "catalog/catalog.h"
#include "catalog/workload.h"
#include "cluster/cluster.h"
#include "plan/conclusion.h"

namespace muster {

/// Nodes with the same platform, GPU model and GPU count.
struct AlikeNodes {
  std::vector<const Node*> nodes;
  /// The GPUs that tests use on each; 0 if there are none or nothing is known.
  int gpus = 0;
};

/// Sorts `nodes` into those built alike, in an order that does not depend on theirs. A node short of a GPU
/// becomes a finding in `excluded`, and one that `device` cannot run on is untested there.
std::vector<AlikeNodes> sort_into_cohorts(const std::vector<const Node*>& nodes, Device device,
                                          std::optional<int> gpus_per_node, const Catalog& catalog,
                                          Conclusion& excluded);

}  // namespace muster
