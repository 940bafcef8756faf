#pragma once

#include <map>
#include <string>
#include <vector>

#include "features/placement/domains.h"

namespace muster::placement {

/// Pods that can take each other's places.
struct PodClass {
  /// By Problem::resources.
  std::vector<int64_t> request;
  /// Into Problem::admissions.
  int admission = 0;
  /// The repulsions that its pods carry, and those that are aimed at them.
  std::vector<int> repels;
  std::vector<int> repelled;

  auto operator<=>(const PodClass&) const = default;
};

/// The nodes that some pods may use, resources aside.
struct NodeFilter {
  /// By node.
  std::vector<char> allowed;
  /// How many nodes are kept out for each reason, in words that follow "3 nodes".
  std::map<std::string, size_t> objections;
};

/// An anti-affinity among the workload's own pods: one that carries it shares no zone with another that it is
/// aimed at.
struct Repulsion {
  /// -1 for a node without the term's label.
  std::vector<int> zone_of_node;
};

/// A workload and a site as numbers. Both outlive it.
struct Problem {
  Problem(const GangSpec& workload, const ClusterState& site);

  DomainTree domains;
  size_t nodes = 0;
  Strings resources;
  /// By node, then by resource.
  std::vector<int64_t> free;
  std::vector<NodeFilter> admissions;
  std::vector<Repulsion> repulsions;
  std::vector<PodClass> classes;
  /// By pod; -1 for one that runs already.
  std::vector<int> class_of_pod;
  /// By pod; -1 for one that is to be placed, or whose node is gone.
  std::vector<int> pinned_node;
  /// By constraint.
  std::vector<std::vector<int>> pods_of_constraint;
};

}  // namespace muster::placement
