#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace muster {

/// Numbered nodes as a tree of the places that they share, such as blocks, racks and switches. Two racks of
/// one name in different blocks are different racks. Places are numbered by depth, then by parent, then by
/// their first nodes.
class Tree {
 public:
  struct Place {
    int parent = -1;
    /// 0 for the root, which holds every node.
    int depth = 0;
    /// Its children are the places from `first` to before `last`.
    int first = 0;
    int last = 0;
    /// Its first node.
    int node = 0;
    /// That of its first node's Step.
    const std::string* value = nullptr;
  };

  /// Nodes that have come the same way stay together while their `kind` and `key` agree.
  struct Step {
    /// The place's name, if it has one. It outlives the tree.
    const std::string* value = nullptr;
    size_t kind = 0;
    std::string_view key = *value;
  };

  /// `step` gives a node's place at a depth from 1 on, and nothing where its path has ended.
  Tree(size_t nodes, const std::function<std::optional<Step>(size_t node, size_t depth)>& step);

  size_t size() const { return places_.size(); }
  const Place& operator[](int id) const { return places_[id]; }
  /// The place that holds `node` at a depth that its path reaches.
  int at(int node, int depth) const { return paths_[depth][node]; }
  /// The ids, from the first to before the second, of the places at `depth` within `place`. All paths must
  /// reach it.
  std::pair<int, int> below(int place, int depth) const;

 private:
  std::vector<Place> places_ = std::vector<Place>(1);
  /// By depth and node; -1 where a path has ended.
  std::vector<std::vector<int>> paths_;
};

}  // namespace muster
