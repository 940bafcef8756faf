#pragma once

#include <string_view>

#include "cluster/cluster.h"

namespace muster {

/// Reads `kubectl get nodes` output (JSON, YAML, a table or names) or a host list, told apart by
/// content. Throws InvalidInput naming `source` and the line, also if there is no node.
Cluster read_inventory(std::string_view text, std::string_view source);

}  // namespace muster
