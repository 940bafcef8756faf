#pragma once

#include <string_view>

#include "model/cluster/cluster.h"

namespace muster {

/// The cluster in any source that topology::read_source knows.
/// Throws InvalidInput naming `source` and the line, also if there is no node.
Cluster read_inventory(std::string_view text, std::string_view source);

}  // namespace muster
