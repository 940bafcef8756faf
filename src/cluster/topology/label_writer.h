#pragma once

#include <string>
#include <string_view>

#include "cluster/cluster.h"

namespace muster::topology {

/// `text` if Kubernetes takes it as a label's value, or else "x" and its FNV-1a hash, as topograph has it.
std::string label_value(std::string_view text);

/// The node's domain and switches, in the newest generation of labels. nvidia.com/gpu.clique is set only to
/// what a GPU could report, never to a block's name.
Labels topology_labels(const Node& node);

/// One `kubectl label` command for each set of nodes that get the same labels.
std::string label_commands(const Cluster& cluster);

}  // namespace muster::topology
