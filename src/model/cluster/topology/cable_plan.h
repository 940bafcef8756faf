#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "model/cluster/topology/graph.h"

namespace muster::topology {

/// A CSV file with the columns device, port, peer and peerPort, and perhaps address and peerAddress. Nothing
/// if the text has no such heading. Devices whose ports are named like NICs are taken for the hosts. Throws
/// InvalidInput naming `source` and the row.
std::optional<Graph> read_cable_plan(std::string_view text, std::string_view source);

/// Sorts a cable plan's devices again, now that the nodes are known. The others are switches, unless they are
/// cabled as the nodes are.
void choose_hosts(Graph& plan, const std::function<bool(const std::string&)>& is_node);

}  // namespace muster::topology
