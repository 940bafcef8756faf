#include "diagnosis/cables/table_routes.h"

#include <algorithm>

namespace muster::diagnosis {

TableRoutes::TableRoutes(const CableGraph& graph, const ForwardingTables& tables) : graph_(graph) {
  const topology::Network& network = graph.network();
  for (const topology::Switch& one : network.switches) {
    const auto found = tables.find(one.id);
    switches_.push_back({found == tables.end() ? "" : found->second});
  }
  for (int cable = 0; cable < std::ssize(network.links); ++cable) {
    for (const auto& [port, link] : {std::pair(network.links[cable].lower.number, CableGraph::upwards(cable)),
                                     {network.links[cable].upper.number, CableGraph::downwards(cable)}}) {
      if (graph.tail_of(link) < 0 || port <= 0) continue;
      std::vector<PartId>& links = switches_[graph.tail_of(link)].links;
      links.resize(std::max<size_t>(links.size(), port + 1), kNoPart);
      links[port] = link;
    }
  }
}

bool TableRoutes::add_way(int from, int to, std::vector<Passage>& passages) const {
  // Tables that are being rewritten may hold a loop.
  constexpr int kMostHops = 16;
  const int lid = graph_.network().links[graph_.cable_of(to)].lower.lid.value_or(-1);
  PartId link = CableGraph::upwards(graph_.cable_of(from));
  for (int hop = 0; hop < kMostHops && link != kNoPart; ++hop) {
    passages.push_back({link});
    const int at = graph_.head_of(link);
    if (at < 0) return link == CableGraph::downwards(graph_.cable_of(to));
    passages.push_back({graph_.part_of_switch(at)});
    const std::optional<int> port = port_towards(switches_[at].table, lid);
    link = port && *port < std::ssize(switches_[at].links) ? switches_[at].links[*port] : kNoPart;
  }
  return false;
}

}  // namespace muster::diagnosis
