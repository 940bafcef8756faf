#include "model/cluster/topology/outline.h"

#include <algorithm>

#include "model/cluster/tree.h"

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

  const Tree tree(all.size(), [&](size_t i, size_t depth) -> std::optional<Tree::Step> {
    if (depth <= all[i].path.size()) return Tree::Step{&all[i].path[depth - 1]};
    if (all[i].clique != nullptr && depth == all[i].path.size() + 1)
      return Tree::Step{&all[i].clique->name, 1};
    return std::nullopt;
  });
  std::vector<Branch> branches(tree.size());
  for (int i = 0; i < std::ssize(all); ++i) {
    const auto& [path, node, clique] = all[i];
    const int depth = static_cast<int>(path.size());
    if (clique == nullptr) branches[tree.at(i, depth)].nodes.push_back(node->name);
    if (clique != nullptr) branches[tree.at(i, depth + 1)] = {.is_clique = true, .nodes = clique->nodes};
  }
  for (int id = static_cast<int>(tree.size()) - 1; id >= 0; --id) {
    if (id > 0) branches[id].name = *tree[id].value;
    std::move(branches.begin() + tree[id].first, branches.begin() + tree[id].last,
              std::back_inserter(branches[id].children));
  }
  return std::move(branches[0]);
}

std::map<std::string, Strings> switch_groups(const Graph& graph) {
  std::map<std::string, Strings> groups;
  for (const Switch& one : graph.switches) {
    if (!one.group.empty() && one.group != one.name) groups[one.group].push_back(one.name);
  }
  return groups;
}

}  // namespace muster::topology
