#pragma once

#include <vector>

#include "features/placement/cluster_state.h"
#include "features/placement/workload.h"
#include "model/cluster/tree.h"

namespace muster::placement {

/// The nodes as a tree of domains: a depth for each level, and last the nodes. A domain's value is its
/// label's. It is null if the label is missing or empty: such a domain holds only the nodes that a narrower
/// label, or being one node, proves to be together. The ClusterState outlives it.
class DomainTree : public Tree {
 public:
  /// The levels are the workload's topology, and any other label that it is constrained by.
  DomainTree(const GangSpec& workload, const ClusterState& site);

  const Topology& topology() const { return topology_; }
  int node_depth() const { return static_cast<int>(topology_.levels.size()) + 1; }
  /// The greatest depth at which one domain holds those of `pods` that have a node, which is not -1.
  int shared_depth(const std::vector<int>& pods, const std::vector<int>& node_of_pod) const;

 private:
  DomainTree(Topology topology, const std::vector<Node>& nodes);

  Topology topology_;
};

}  // namespace muster::placement
