#include "diagnosis/cables/cable_graph.h"

#include <absl/container/flat_hash_map.h>

#include <set>

namespace muster::diagnosis {

struct CableGraph::Addresses {
  absl::flat_hash_map<Ipv4, int> endpoints;
  absl::flat_hash_map<Ipv4, PartId> ports;
};

CableGraph::CableGraph(const topology::Network& network, std::vector<Endpoint> endpoints)
    : network_(network),
      endpoints_(std::move(endpoints)),
      switches_(network.switches.size()),
      addresses_(std::make_unique<Addresses>()) {
  absl::flat_hash_map<std::string, int> numbers;
  for (const topology::Switch& one : network.switches) numbers.emplace(one.name, numbers.size());
  absl::flat_hash_map<std::pair<int, int>, int> first_between;
  for (const topology::Link& link : network.links) {
    const auto number_of = [&](const topology::Port& port) {
      return port.on_switch() ? numbers.at(port.owner) : -1;
    };
    const auto index = static_cast<int>(cables_.size());
    Cable& cable = cables_.emplace_back(Cable{number_of(link.lower), number_of(link.upper)});
    for (const auto& [port, part] :
         {std::pair(&link.upper, upwards(index)), {&link.lower, downwards(index)}}) {
      if (const std::optional<Ipv4> address =
              port->address && port->on_switch() ? parse_ipv4(*port->address) : std::nullopt)
        addresses_->ports.emplace(*address, part);
    }
    // Traffic does not cross between the switches of one tier.
    if (cable.upper < 0 ||
        (cable.lower >= 0 && network.switches[cable.lower].tier >= network.switches[cable.upper].tier))
      continue;
    switches_[cable.upper].downlinks.push_back(index);
    if (cable.lower < 0) continue;
    switches_[cable.lower].uplinks.push_back(index);
    if (const auto [first, is_new] = first_between.try_emplace({cable.lower, cable.upper}, index); !is_new)
      cable.parallel = cables_[first->second].parallel = true;
  }
  for (int i = 0; i < std::ssize(endpoints_); ++i) {
    own_cables_.push_back(endpoints_[i].link >= 0 ? endpoints_[i].link : static_cast<int>(cables_.size()));
    if (endpoints_[i].link < 0) cables_.emplace_back();
    cables_[own_cables_.back()].endpoint = i;
    if (endpoints_[i].address != 0) addresses_->endpoints.emplace(endpoints_[i].address, i);
  }
}

CableGraph::~CableGraph() = default;

int CableGraph::endpoint_at(Ipv4 address) const {
  const auto found = addresses_->endpoints.find(address);
  return found == addresses_->endpoints.end() ? -1 : found->second;
}

PartId CableGraph::part_into(Ipv4 address) const {
  const auto found = addresses_->ports.find(address);
  return found == addresses_->ports.end() ? kNoPart : found->second;
}

std::vector<int> CableGraph::endpoints_below(int number) const {
  std::vector<int> endpoints;
  std::set<int> met = {number};
  for (std::vector<int> waiting = {number}; !waiting.empty();) {
    const int next = waiting.back();
    waiting.pop_back();
    for (const int cable : switches_[next].downlinks) {
      if (cables_[cable].endpoint >= 0) endpoints.push_back(cables_[cable].endpoint);
      if (cables_[cable].lower >= 0 && met.insert(cables_[cable].lower).second)
        waiting.push_back(cables_[cable].lower);
    }
  }
  return endpoints;
}

}  // namespace muster::diagnosis
