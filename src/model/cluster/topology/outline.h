#pragma once

#include <map>
#include <string>
#include <vector>

#include "model/cluster/topology/graph.h"

// A cluster's Tree by name, for those who write or draw it.

namespace muster::topology {

struct Clique {
  std::string name;
  Strings nodes;
  /// The switches that are above all its nodes, from the top down.
  Strings switches;
};

/// In the order of the switch tree, and then of their first nodes.
std::vector<Clique> cliques_of(const Cluster& cluster);

/// A switch, and all that is below it.
struct Branch {
  std::string name;
  /// It is no switch, but a clique.
  bool is_clique = false;
  Strings nodes;
  std::vector<Branch> children;
};

/// A nameless branch whose children are the top switches, and whose nodes have no known switch. With
/// `cliques_as_leaves`, each clique holds its nodes, and hangs on the lowest switch that is above them all.
Branch tree_of(const Cluster& cluster, bool cliques_as_leaves);

/// By a group's name in the tree, its switches, if they are several.
std::map<std::string, Strings> switch_groups(const Graph& graph);

}  // namespace muster::topology
