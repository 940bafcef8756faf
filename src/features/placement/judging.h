#pragma once

#include <vector>

#include "features/placement/domains.h"
#include "features/placement/placement.h"

namespace muster::placement {

/// Fills in the nodes, the judgements and the score from where the pods are, and from nothing else: it takes
/// no solver's word. `node_of_pod` is -1 for a pod without a node, and a group of only such pods is not
/// judged.
void judge_placement(const GangSpec& workload, const ClusterState& site, const DomainTree& domains,
                     const std::vector<int>& node_of_pod, Placement& placement);

}  // namespace muster::placement
