#pragma once

#include "model/cluster/topology/graph.h"

namespace muster::topology {

/// For cables, which do not say which way is up: gives each switch its distance from the leaves, and turns
/// each link so that its lower end comes first.
void find_tiers(Graph& graph);

}  // namespace muster::topology
