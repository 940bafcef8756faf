#pragma once

#include <vector>

#include "features/placement/topology.h"

namespace muster::placement {

/// Volcano's HyperNodes for each domain of `topology`, the narrowest first. A tier's name is its level's
/// domain, which is how an emitted PodGroup asks for it.
std::vector<Doc> hypernodes(const Cluster& cluster, const Topology& topology);

}  // namespace muster::placement
