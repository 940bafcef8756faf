#pragma once

#include <optional>
#include <string_view>

#include "model/cluster/topology/graph.h"

namespace muster::topology {

/// `lldpctl -f json`, as the graph's `neighbours`. Lines name their host as pdsh and clush do, or else the
/// file is called after it. Nothing if the text is not that. Throws InvalidInput.
std::optional<Graph> read_lldp(std::string_view text, std::string_view source);

/// Makes the neighbours the links of a graph that has none.
void link_neighbours(Graph& graph);

/// A host's port that is plugged in elsewhere than its link says.
struct Miscabling {
  const Link* planned = nullptr;
  const Port* found = nullptr;

  std::string text() const;
};
/// It refers to `network`.
std::vector<Miscabling> find_miscabled(const Network& network);

}  // namespace muster::topology
