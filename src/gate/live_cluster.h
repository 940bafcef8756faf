#pragma once

#include <vector>

#include "kube/client.h"
#include "place/topology.h"

namespace muster::gate {

/// The pods that take up room.
inline constexpr const char* kOccupantFields = "spec.nodeName!=,status.phase!=Succeeded,status.phase!=Failed";

/// muster's ClusterTopologies, then Grove's of both generations where they are served and may be read. One
/// that is not valid is left out, with a line in `complaints`. Throws ApiError.
std::vector<placement::Topology> list_topologies(const kube::Client& client, Strings& complaints);

Cluster cluster_of(const std::vector<Doc>& node_objects);

}  // namespace muster::gate
