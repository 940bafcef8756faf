#pragma once

#include <string>
#include <utility>
#include <vector>

#include "features/placement/cluster_state.h"
#include "features/placement/workload.h"

namespace muster::placement {

struct TopologyDomain {
  int parent = -1;
  /// 0 for the cluster, then one for each level, and last the nodes.
  int depth = 0;
  /// Its children are the domains from `first` to before `last`.
  int first = 0;
  int last = 0;
  /// One of its nodes; at the last depth, the only one.
  int node = 0;
  /// The label's value, within the Site. Null if the label is missing or empty: such a domain holds only the
  /// nodes that a narrower label, or being one node, proves to be together.
  const std::string* value = nullptr;
};

/// The nodes as a tree of domains. Two racks of one name in different blocks are different racks. Domains are
/// numbered by depth, then by parent, then in the natural order of their nodes. The Site outlives it.
class DomainTree {
 public:
  /// The levels are the workload's topology, and any other label that it is constrained by.
  DomainTree(const GangSpec& workload, const ClusterState& site);

  const Topology& topology() const { return topology_; }
  int node_depth() const { return static_cast<int>(topology_.levels.size()) + 1; }
  size_t size() const { return domains_.size(); }
  const TopologyDomain& operator[](int id) const { return domains_[id]; }

  /// The domain at `depth` that holds `node`.
  int at(int node, int depth) const { return path_[depth][node]; }
  /// The ids, from the first to before the second, of the domains at `depth` within `domain`.
  std::pair<int, int> below(int domain, int depth) const;
  /// The greatest depth at which one domain holds those of `pods` that have a node, which is not -1.
  int shared_depth(const std::vector<int>& pods, const std::vector<int>& node_of_pod) const;

 private:
  void add_depth(const std::vector<std::vector<const std::string*>>& values);

  Topology topology_;
  std::vector<TopologyDomain> domains_;
  std::vector<std::vector<int>> path_;
};

}  // namespace muster::placement
