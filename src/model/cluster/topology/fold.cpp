#include "model/cluster/topology/fold.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

namespace muster::topology {
namespace {

/// A node, or a group of switches.
struct Vertex {
  std::string name;
  bool is_node = false;
  /// The switches, by index, that it has links up to.
  std::set<size_t> above;
  std::optional<size_t> parent;
};

/// For each vertex that is to be placed, the switches of this tier that it has links to.
using Candidates = std::map<size_t, std::vector<size_t>>;

class SwitchGroups {
 public:
  explicit SwitchGroups(size_t count) : first_(count) { std::iota(first_.begin(), first_.end(), 0); }

  size_t first_of(size_t one) {
    while (first_[one] != one) one = first_[one] = first_[first_[one]];
    return one;
  }

  /// Joins switches that have most of their children in common. One with few children joins only its best
  /// match, so that it cannot tie two groups together.
  void join_by_children(const std::vector<const std::vector<size_t>*>& children) {
    // Comparing with a child's first few switches finds the same groups, in linear time.
    constexpr size_t kCompared = 16;
    std::map<size_t, int> served;
    std::map<std::pair<size_t, size_t>, int> shared;
    for (const std::vector<size_t>* above : children) {
      for (size_t i = 0; i < above->size(); ++i) {
        ++served[(*above)[i]];
        for (size_t j = 0; j < std::min(i, kCompared); ++j) ++shared[{(*above)[j], (*above)[i]}];
      }
    }
    std::map<size_t, std::pair<int, size_t>> best_match;
    for (const auto& [pair, count] : shared) {
      const auto [small, large] =
          served[pair.first] < served[pair.second] ? pair : std::pair(pair.second, pair.first);
      if (2 * count > served[large]) {
        join(small, large);
      } else if (2 * count > served[small] && count > best_match[small].first) {
        best_match[small] = {count, large};
      }
    }
    for (const auto& [small, match] : best_match) join(small, match.second);
  }

 private:
  void join(size_t a, size_t b) {
    a = first_of(a);
    b = first_of(b);
    first_[std::max(a, b)] = std::min(a, b);
  }

  std::vector<size_t> first_;
};

class Folder {
 public:
  explicit Folder(Graph& graph)
      : graph_(graph), groups_(graph.switches.size()), above_(graph.switches.size()) {
    std::ranges::sort(graph.switches, natural_less, &Switch::name);
    std::map<std::string_view, size_t> numbers;
    for (Switch& one : graph.switches) {
      one.group.clear();
      numbers.emplace(one.name, numbers.size());
    }
    const std::vector<Node>& nodes = graph.cluster.nodes();
    for (const Node& node : nodes) vertices_.push_back({.name = node.name, .is_node = true});
    for (const Link& link : graph.links) {
      if (!link.upper.on_switch()) continue;
      const size_t upper = numbers.at(link.upper.owner);
      if (link.lower.on_switch()) above_[numbers.at(link.lower.owner)].insert(upper);
      const Node* node =
          link.lower.kind == Port::Kind::kNode ? graph.cluster.find(link.lower.owner) : nullptr;
      if (node != nullptr) vertices_[node - nodes.data()].above.insert(upper);
    }
  }

  void fold() {
    for (int tier = 0; tier < kMaxTiers; ++tier) place_under(tier);
    for (const Vertex& vertex : vertices_) {
      if (!vertex.is_node || !vertex.parent) continue;
      Strings& path = graph_.cluster.find(vertex.name)->switches;
      path.clear();
      for (auto at = vertex.parent; at; at = vertices_[*at].parent) path.push_back(vertices_[*at].name);
    }
  }

 private:
  void place_under(int tier) {
    Candidates candidates;
    for (size_t i = 0; i < vertices_.size(); ++i) {
      if (vertices_[i].parent) continue;
      for (const size_t over : vertices_[i].above) {
        if (graph_.switches[over].tier == tier) candidates[i].push_back(over);
      }
    }
    std::vector<const std::vector<size_t>*> telling;
    for (const auto& [child, above] : candidates) {
      if (tier == 0 || !vertices_[child].is_node) telling.push_back(&above);
    }
    groups_.join_by_children(telling);

    std::map<size_t, size_t> vertex_of_group;
    for (const auto& [child, above] : candidates) {
      std::map<size_t, int> votes;
      for (const size_t over : above) ++votes[groups_.first_of(over)];
      const size_t first =
          std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; })->first;
      const auto [entry, is_new] = vertex_of_group.try_emplace(first, vertices_.size());
      if (is_new) vertices_.push_back({.name = graph_.switches[first].name});
      vertices_[child].parent = entry->second;
    }
    gather_groups(vertex_of_group);
  }

  void gather_groups(const std::map<size_t, size_t>& vertex_of_group) {
    std::map<size_t, std::vector<size_t>> members;
    for (size_t i = 0; i < graph_.switches.size(); ++i) {
      const auto found = vertex_of_group.find(groups_.first_of(i));
      if (found != vertex_of_group.end()) members[found->second].push_back(i);
    }
    for (const auto& [index, switches] : members) {
      Vertex& group = vertices_[index];
      if (switches.size() > 1) group.name += "-group";
      for (const size_t one : switches) {
        graph_.switches[one].group = group.name;
        group.above.insert(above_[one].begin(), above_[one].end());
      }
    }
  }

  Graph& graph_;
  SwitchGroups groups_;
  std::vector<std::set<size_t>> above_;
  std::vector<Vertex> vertices_;
};

}  // namespace

void fold_into_tree(Graph& graph) { Folder(graph).fold(); }

void complete_paths(std::vector<Node>& nodes) {
  std::map<std::pair<size_t, std::string>, std::set<std::string>> parents;
  for (const Node& node : nodes) {
    for (size_t tier = 1; tier < node.switches.size(); ++tier)
      parents[{tier, node.switches[tier - 1]}].insert(node.switches[tier]);
  }
  for (Node& node : nodes) {
    while (!node.switches.empty()) {
      const auto known = parents.find({node.switches.size(), node.switches.back()});
      if (known == parents.end() || known->second.size() != 1) break;
      node.switches.push_back(*known->second.begin());
    }
  }
}

}  // namespace muster::topology
