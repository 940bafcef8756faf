#pragma once

#include <vector>

#include "model/cluster/topology/graph.h"

namespace muster::topology {

struct GraphReview {
  std::vector<Flaw> flaws;
  /// The graph's own, and what is odd but may be meant.
  Strings warnings;
};

/// Compares each link with its peers, each switch's uplinks with its tier's, and each node's GPUs.
GraphReview review(const Graph& graph);
/// Only the first of those.
std::vector<Flaw> find_slow_links(const Network& network);

}  // namespace muster::topology
