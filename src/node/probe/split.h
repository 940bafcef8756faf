#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "base/text.h"

namespace muster::probe {

/// Given what every member said, in order, returns an answer for each, or one for all.
using Decide = std::function<Strings(const Strings&)>;

/// Which group each of a team's ranks is in. By default all are in one.
class RankGroups {
 public:
  RankGroups() = default;
  /// Throws Failure unless the groups are of one size: they keep in step, and so must send alike.
  explicit RankGroups(std::vector<int> groups);

  int group_of(int seat) const { return groups_.empty() ? 0 : groups_[seat]; }
  int index_of(int seat) const { return groups_.empty() ? seat : indices_[seat]; }
  int group_size(int team_size) const { return groups_.empty() ? team_size : group_size_; }
  /// Lets `decide` answer each group by itself.
  Strings by_group(const Strings& all, const Decide& decide) const;

 private:
  std::vector<int> groups_;
  std::vector<int> indices_;
  int group_size_ = 0;
};

/// The value of --split: for each node, the group of each local rank. "0,1,-" puts the first two ranks of
/// every node in groups 0 and 1, and leaves the third idle; "-,0/0,-" joins a rank of each of two nodes.
class Split {
 public:
  Split() = default;
  /// Throws InvalidInput.
  explicit Split(std::string_view text);

  bool empty() const { return nodes_.empty(); }
  /// Those of a node's `count` devices that take part. Throws Failure if the split does not suit the nodes.
  std::vector<int> devices_of(int node, int nodes, int count) const;
  RankGroups seating(int nodes) const;

 private:
  const std::vector<int>& groups_on(int node) const { return nodes_[nodes_.size() == 1 ? 0 : node]; }

  /// -1 is idle.
  std::vector<std::vector<int>> nodes_;
};

}  // namespace muster::probe
