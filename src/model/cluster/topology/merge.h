#pragma once

#include <string>
#include <vector>

#include "model/cluster/topology/graph.h"

namespace muster::topology {

struct Source {
  /// What messages call it.
  std::string name;
  Graph graph;
};

/// One graph from several.
/// - A scheduler says which nodes there are, or else node lists do. Without either, Slurm's files say so for
/// the cables' hosts.
/// - A host is the node of its name, or else the only one with its short name, in any case.
/// - Cables know best where a node hangs, and GPUs what its clique is. Otherwise a later source wins.
/// Where sources disagree, the result has a warning.
Graph merge(std::vector<Source> sources);

}  // namespace muster::topology
