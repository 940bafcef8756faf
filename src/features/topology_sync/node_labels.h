#pragma once

#include <memory>

#include "clients/kube/client.h"
#include "features/topology_sync/scheduler.h"

namespace muster::topology_sync {

/// Keeps the labels of the nodes that the sources list, and leaves all others alone.
std::unique_ptr<SyncTarget> follow_in_node_labels(const kube::Client& client);

}  // namespace muster::topology_sync
