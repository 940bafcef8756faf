#pragma once

#include <map>
#include <string>
#include <string_view>

#include "formats/doc/doc.h"
#include "model/cluster/topology/graph.h"

namespace muster::topology {

/// `text` if Kubernetes takes it as a label's value, or else "x" and its FNV-1a hash, as topograph has it.
std::string label_value(std::string_view text);

/// The node's domain and switches, in the newest generation of labels. nvidia.com/gpu.clique is set only to
/// what a GPU could report, never to a block's name.
Labels topology_labels(const Node& node);

/// By node, the labels to set, and with a null value those to remove. A label is removed only if the graph
/// knows better: a source of switches leaves cliques alone, and so does a host that could not be read.
std::map<std::string, Doc> wanted_labels(const Graph& graph);

/// One `kubectl label` command for each set of nodes that get the same labels. Tiers are only set, since
/// removing all the higher ones would be most of each line.
std::string label_commands(const Graph& graph);

}  // namespace muster::topology
