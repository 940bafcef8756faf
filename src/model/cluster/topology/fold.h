#pragma once

#include "model/cluster/topology/graph.h"

namespace muster::topology {

/// Derives the tree from links and tiers: sets each switch's group, and the `switches` of each node that has
/// a link. Switches of one tier that serve mostly the same nodes, as rails and parallel spines do, become one
/// group, called "<first name>-group". Whatever has links into several groups goes under the one with most.
void fold_into_tree(Graph& graph);

/// Where a node's labels stop short of those of others under the same switch, carries its path on.
void complete_paths(std::vector<Node>& nodes);

}  // namespace muster::topology
