#pragma once

#include <algorithm>
#include <map>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "diagnosis/collectives/assumptions.h"
#include "model/cluster/cluster.h"

namespace muster::diagnosis {

/// Nodes are numbered so that those under one switch are consecutive.
using Nodes = std::vector<int>;

struct Range {
  int begin = 0;
  int end = 0;

  int size() const { return end - begin; }
  bool holds(int node) const { return node >= begin && node < end; }
  auto operator<=>(const Range&) const = default;
};

/// The groups that may cross an uplink at once without filling it, if it is oversubscribed by up to 4:1.
inline int quiet_flows_under(int nodes) { return std::max(1, nodes / 4); }

struct SwitchSpan {
  std::string name;
  /// 0 for a leaf.
  int tier = 0;
  Range nodes;
  /// The nodes under the switch above it, or all.
  Range parent;
  /// The nodes under it in the whole inventory, tested or not.
  int fitted = 0;
  /// The first switch whose uplink is crossed by exactly the same groups, which is usually itself. -1 if no
  /// group can cross it, or if it leads to just one node, whose own link it then stands for.
  int uplink = -1;

  int quiet_flows() const { return quiet_flows_under(fitted); }
};

struct CliqueNodes {
  std::string name;
  Nodes nodes;
};

/// Where a cohort's nodes are.
struct Layout {
  Layout(const Strings& nodes, const Cluster& cluster, const Assumptions& given);

  int size() const { return static_cast<int>(names.size()); }
  Range all() const { return {0, size()}; }
  /// The nodes under the same leaf; for a node with no known switch, all such nodes.
  Range rack_of(int node) const { return above[node].empty() ? unplaced : switches[above[node][0]].nodes; }
  /// Each switch whose uplink the group crosses, with how many of its nodes are below.
  std::map<int, int> crossed_by(std::span<const int> group) const;
  Strings names_of_nodes(std::span<const int> group) const;

  Strings names;
  std::unordered_map<std::string, int> numbers;
  /// For each node its switches, nearest first, and its clique or -1. Cliques count only if NVLink is in use.
  std::vector<std::vector<int>> above;
  std::vector<int> clique_of;
  std::vector<SwitchSpan> switches;
  std::vector<CliqueNodes> cliques;
  Range unplaced;
  int tiers = 0;
  /// The least loss that is looked for here, and the least that makes a finding.
  double least_loss = 0;
  double least_fault = 0;
};

}  // namespace muster::diagnosis
