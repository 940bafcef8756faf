#pragma once

#include <memory>

#include "cluster/labels.h"
#include "doc/doc.h"
#include "kube/client.h"
#include "sync/scheduler.h"

namespace muster::sync {

/// By node, the labels to set, and with a null value those to remove. A label is removed only if the graph
/// knows better: a source of switches leaves cliques alone, and so does a host that could not be read.
std::map<std::string, Doc> wanted_labels(const topology::Graph& graph);

/// Keeps the labels of the nodes that the sources tell of, and leaves all others alone.
std::unique_ptr<Scheduler> follow_in_node_labels(const kube::Client& client);

}  // namespace muster::sync
