#include "model/cluster/topology/tree.h"

#include <algorithm>

namespace muster::topology {
namespace {

/// A node or a clique, and the switches above it from the top down.
struct Hanging {
  Strings path;
  const Node* node = nullptr;
  const Clique* clique = nullptr;
};

bool path_less(const Strings& a, const Strings& b) {
  return std::ranges::lexicographical_compare(a, b, natural_less);
}

}  // namespace

std::vector<Clique> cliques_of(const Cluster& cluster) {
  std::vector<Clique> cliques;
  std::map<std::string_view, size_t> numbers;
  for (const Node& node : cluster.nodes()) {
    if (node.clique.empty()) continue;
    const auto [entry, is_new] = numbers.try_emplace(node.clique, cliques.size());
    if (is_new)
      cliques.push_back({.name = node.clique, .switches = {node.switches.rbegin(), node.switches.rend()}});
    Clique& clique = cliques[entry->second];
    clique.nodes.push_back(node.name);
    Strings& shared = clique.switches;
    shared.erase(
        std::mismatch(shared.begin(), shared.end(), node.switches.rbegin(), node.switches.rend()).first,
        shared.end());
  }
  std::ranges::stable_sort(cliques, path_less, &Clique::switches);
  return cliques;
}

Branch tree_of(const Cluster& cluster, bool cliques_as_leaves) {
  const std::vector<Clique> cliques = cliques_as_leaves ? cliques_of(cluster) : std::vector<Clique>();
  std::vector<Hanging> all;
  all.reserve(cluster.nodes().size());
  for (const Clique& clique : cliques) all.push_back({.path = clique.switches, .clique = &clique});
  for (const Node& node : cluster.nodes()) {
    if (!cliques_as_leaves || node.clique.empty())
      all.push_back({{node.switches.rbegin(), node.switches.rend()}, &node});
  }
  std::ranges::stable_sort(all, path_less, &Hanging::path);

  Branch top;
  for (const Hanging& one : all) {
    Branch* at = &top;
    for (const std::string& name : one.path) {
      if (at->children.empty() || at->children.back().name != name || at->children.back().is_clique)
        at->children.push_back({.name = name});
      at = &at->children.back();
    }
    if (one.node != nullptr) at->nodes.push_back(one.node->name);
    if (one.clique != nullptr) at->children.push_back({one.clique->name, true, one.clique->nodes});
  }
  return top;
}

std::map<std::string, Strings> switch_groups(const Graph& graph) {
  std::map<std::string, Strings> groups;
  for (const Switch& one : graph.switches) {
    if (!one.group.empty() && one.group != one.name) groups[one.group].push_back(one.name);
  }
  return groups;
}

}  // namespace muster::topology
