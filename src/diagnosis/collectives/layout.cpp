#include "diagnosis/collectives/layout.h"

#include <cmath>
#include <tuple>

#include "model/cluster/tree.h"

namespace muster::diagnosis {
namespace {

/// From the top down. The user's topologyKey names the leaves in place of the inventory's.
Strings way_down_to(const Node& node, const std::string& topology_key) {
  Strings way(node.switches.rbegin(), node.switches.rend());
  const std::string* rack = topology_key.empty() ? nullptr : node.label(topology_key);
  if (rack == nullptr || rack->empty()) return way;
  if (!way.empty()) way.pop_back();
  way.push_back(*rack);
  return way;
}

void pair_up_uplinks(Layout& layout) {
  std::map<Range, int> first_with_cut;
  for (int i = 0; i < std::ssize(layout.switches); ++i) {
    SwitchSpan& one = layout.switches[i];
    for (size_t tier = one.tier + 1; tier < layout.above[one.nodes.begin].size(); ++tier) {
      one.parent = layout.switches[layout.above[one.nodes.begin][tier]].nodes;
      if (one.parent != one.nodes) break;
    }
    if (one.parent.size() <= one.nodes.size()) one.parent = layout.all();
    if (one.nodes.size() == 1 || one.nodes.size() >= layout.size() - 1) continue;
    // To cut off some nodes is to cut off the rest.
    const Range cut = one.nodes.begin == 0 ? Range{one.nodes.end, layout.size()} : one.nodes;
    one.uplink = first_with_cut.try_emplace(cut, i).first->second;
  }
}

}  // namespace

Layout::Layout(const Strings& nodes, const Cluster& cluster, const Assumptions& given) {
  std::map<std::pair<int, std::string>, int> fitted;
  for (const Node& node : cluster.nodes()) {
    const Strings way = way_down_to(node, given.topology_key);
    for (size_t i = 0; i < way.size(); ++i) ++fitted[{way.size() - 1 - i, way[i]}];
  }
  std::vector<std::tuple<size_t, Strings, std::string, size_t, const std::string*>> order;
  for (const std::string& name : nodes) {
    const Node* node = cluster.find(name);
    Strings way = node != nullptr ? way_down_to(*node, given.topology_key) : Strings();
    const size_t depth = way.size();
    order.emplace_back(depth, std::move(way), node != nullptr && given.nvlink ? node->clique : "",
                       order.size(), &name);
  }
  std::ranges::sort(order);

  // Paths of different lengths share no switch, since a switch has one tier.
  const Tree tree(order.size(), [&](size_t node, size_t depth) -> std::optional<Tree::Step> {
    const Strings& way = std::get<Strings>(order[node]);
    return depth > way.size() ? std::nullopt : std::optional(Tree::Step{&way[depth - 1], way.size()});
  });
  std::vector<int> switch_at(tree.size());
  std::map<std::string, int> clique_numbers;
  for (const auto& [depth, way, clique, position, name] : order) {
    const int node = size();
    std::vector<int> over(depth);
    for (int tier = static_cast<int>(depth) - 1; tier >= 0; --tier) {
      const int id = tree.at(node, static_cast<int>(depth) - tier);
      if (tree[id].node == node) {
        switch_at[id] = static_cast<int>(switches.size());
        switches.push_back({.name = *tree[id].value,
                            .tier = tier,
                            .nodes = {node},
                            .fitted = fitted[{tier, *tree[id].value}]});
      }
      over[tier] = switch_at[id];
      switches[over[tier]].nodes.end = node + 1;
    }
    if (depth == 0) unplaced.end = node + 1;
    tiers = std::max(tiers, static_cast<int>(depth));
    above.push_back(std::move(over));
    numbers[*name] = node;
    names.push_back(*name);
    clique_of.push_back(clique.empty() ? -1
                                       : clique_numbers.try_emplace(clique, cliques.size()).first->second);
    if (clique_of.back() == std::ssize(cliques)) cliques.push_back({clique});
    if (!clique.empty()) cliques[clique_of.back()].nodes.push_back(node);
  }
  pair_up_uplinks(*this);
  least_loss = std::max(given.least_loss, unplaced.size() > 16 ? kModel.loss_of_hidden_tiers : 0);
  least_fault = std::max(least_loss, -std::log(1 - given.tolerance));
}

std::map<int, int> Layout::crossed_by(std::span<const int> group) const {
  std::map<int, int> below;
  for (const int node : group) {
    for (const int over : above[node]) ++below[over];
  }
  std::erase_if(below, [&](const auto& entry) { return entry.second == std::ssize(group); });
  return below;
}

Strings Layout::names_of_nodes(std::span<const int> group) const {
  return each_of(group, [&](const int node) { return names[node]; });
}

}  // namespace muster::diagnosis
