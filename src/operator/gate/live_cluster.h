#pragma once

#include <vector>

#include "clients/kube/client.h"
#include "features/placement/topology.h"

namespace muster::gate {

/// muster's ClusterTopologies, then Grove's of both generations where they are served and may be read. One
/// that is not valid is left out, with a line in `complaints`. Throws ApiError.
std::vector<placement::Topology> list_topologies(const kube::Client& client, Strings& complaints);

/// With no hostname label made up, since the gate pins pods by it.
Cluster cluster_of(const std::vector<Doc>& node_objects);

}  // namespace muster::gate
