#include "model/cluster/topology/tiers.h"

#include <algorithm>
#include <map>
#include <set>

namespace muster::topology {
namespace {

struct Neighbourhood {
  int host_ports = 0;
  int switch_ports = 0;
  std::set<Switch*> neighbours;
};
using Neighbourhoods = std::map<Switch*, Neighbourhood>;

/// Fabric managers and storage are often plugged into a spine, which stays a spine.
bool is_leaf(const Neighbourhood& own, const Neighbourhoods& all) {
  const auto busier = std::ranges::count_if(
      own.neighbours, [&](Switch* other) { return all.at(other).host_ports > own.host_ports; });
  return own.host_ports > 0 && (busier < 2 || own.host_ports >= own.switch_ports);
}

/// A leaf without hosts is as far from them as a core switch is, but is cabled like the leaves beside it.
void lower_idle_switch(Switch& one, const Neighbourhoods& all) {
  const std::set<Switch*>& neighbours = all.at(&one).neighbours;
  if (one.tier < 2) return;
  for (Switch* other : all.at(*neighbours.begin()).neighbours) {
    if (other->tier != one.tier - 2 || !std::ranges::includes(all.at(other).neighbours, neighbours)) continue;
    one.tier = other->tier;
    return;
  }
}

}  // namespace

void find_tiers(Graph& graph) {
  std::map<std::string_view, Switch*> by_name;
  Neighbourhoods all;
  for (Switch& one : graph.switches) {
    one.tier = -1;
    by_name[one.name] = &one;
    all.try_emplace(&one);
  }
  for (const Link& link : graph.links) {
    for (const auto& [near, far] :
         {std::pair(&link.lower, &link.upper), std::pair(&link.upper, &link.lower)}) {
      if (!near->on_switch() || (far->on_switch() && far->owner == near->owner)) continue;
      Neighbourhood& own = all.at(by_name.at(near->owner));
      ++(far->on_switch() ? own.switch_ports : own.host_ports);
      if (far->on_switch()) own.neighbours.insert(by_name.at(far->owner));
    }
  }

  std::vector<Switch*> reached;
  for (const auto& [one, own] : all) {
    if (!is_leaf(own, all)) continue;
    one->tier = 0;
    reached.push_back(one);
  }
  for (size_t next = 0; next < reached.size(); ++next) {
    for (Switch* other : all.at(reached[next]).neighbours) {
      if (other->tier >= 0) continue;
      other->tier = reached[next]->tier + 1;
      reached.push_back(other);
    }
  }
  for (Switch* one : reached) lower_idle_switch(*one, all);

  const auto height = [&](const Port& port) {
    return port.on_switch() ? by_name.at(port.owner)->tier + 1 : -1;
  };
  for (Link& link : graph.links) {
    const int rise = height(link.upper) - height(link.lower);
    if (rise < 0 || (rise == 0 && link.upper < link.lower)) std::swap(link.lower, link.upper);
  }
}

}  // namespace muster::topology
