#include "model/groups/group_tree.h"

#include <algorithm>
#include <set>

#include "base/error.h"

namespace muster {
namespace {

void check_membership(const GroupKind& kind, int world_size, std::vector<bool>& in_some_group) {
  std::vector<int> holder(world_size, -1);
  std::set<std::string_view> names;
  for (size_t index = 0; index < kind.groups.size(); ++index) {
    const RankGroup& group = kind.groups[index];
    if (!group.name.empty() && !names.insert(group.name).second)
      throw InvalidInput("two groups are named {}", kind.name_of_group(index));
    if (group.ranks.empty()) throw InvalidInput("{} has no ranks", kind.name_of_group(index));
    for (const int rank : group.ranks) {
      if (rank < 0 || rank >= world_size)
        throw InvalidInput("{} holds rank {}, but the job's ranks are 0 to {}", kind.name_of_group(index),
                           rank, world_size - 1);
      if (holder[rank] == static_cast<int>(index))
        throw InvalidInput("{} holds rank {} twice", kind.name_of_group(index), rank);
      if (holder[rank] >= 0)
        throw InvalidInput("rank {} is in two {} groups: {} and {}", rank, kind.name,
                           kind.name_of_group(holder[rank]), kind.name_of_group(index));
      holder[rank] = static_cast<int>(index);
      in_some_group[rank] = true;
    }
  }
  if (const auto left_out = std::ranges::find(holder, -1); left_out != holder.end() && !kind.partial)
    throw InvalidInput("rank {} is in no {} group; if that is meant, set partial: true",
                       left_out - holder.begin(), kind.name);
}

void check_nesting(const GroupKind& kind, const GroupKind& parent, int world_size) {
  const std::vector<int> holder = group_of_rank(parent, world_size);
  for (size_t index = 0; index < kind.groups.size(); ++index) {
    const Ranks& ranks = kind.groups[index].ranks;
    for (const int rank : ranks) {
      if (holder[rank] != holder[ranks.front()])
        throw InvalidInput("{} does not lie within one {} group: ranks {} and {} are apart",
                           kind.name_of_group(index), parent.name, ranks.front(), rank);
    }
  }
}

}  // namespace

std::string GroupKind::name_of_group(size_t index) const {
  const std::string& own = groups[index].name;
  return name + "/" + (own.empty() ? std::to_string(index) : own);
}

const Traffic& GroupKind::traffic_of(size_t index) const {
  return groups[index].traffic ? *groups[index].traffic : traffic;
}

const GroupKind* GroupTree::find(std::string_view kind) const {
  const auto found = std::ranges::find(kinds, kind, &GroupKind::name);
  return found == kinds.end() ? nullptr : &*found;
}

std::vector<RankGroup> grid_groups(int world_size, const std::vector<GridAxis>& axes) {
  Ranks offsets{0};
  for (const GridAxis& axis : axes) {
    const size_t before = offsets.size();
    for (int step = 1; step < axis.size; ++step) {
      for (size_t i = 0; i < before; ++i) offsets.push_back(offsets[i] + step * axis.stride);
    }
  }
  std::ranges::sort(offsets);

  std::vector<RankGroup> groups;
  groups.reserve(world_size / offsets.size());
  for (int first = 0; first < world_size; ++first) {
    if (!std::ranges::all_of(axes, [&](GridAxis axis) { return first / axis.stride % axis.size == 0; }))
      continue;
    Ranks& ranks = groups.emplace_back().ranks;
    ranks = offsets;
    for (int& rank : ranks) rank += first;
  }
  return groups;
}

void check_tree(const GroupTree& tree) {
  std::vector<bool> in_some_group(tree.world_size);
  for (const GroupKind& kind : tree.kinds) {
    if (tree.find(kind.name) != &kind) throw InvalidInput("two kinds of group are named {}", kind.name);
    check_membership(kind, tree.world_size, in_some_group);
    if (kind.parent.empty()) continue;
    const GroupKind* parent = tree.find(kind.parent);
    if (!parent || parent >= &kind)
      throw InvalidInput("the parent of {}, '{}', is no kind that stands before it", kind.name, kind.parent);
    check_nesting(kind, *parent, tree.world_size);
  }
  const auto left_out = std::find(in_some_group.begin(), in_some_group.end(), false);
  if (left_out != in_some_group.end() && !tree.kinds.empty())
    throw InvalidInput("rank {} is in no group", left_out - in_some_group.begin());
}

std::vector<int> group_of_rank(const GroupKind& kind, int world_size) {
  std::vector<int> holder(world_size, -1);
  for (size_t index = 0; index < kind.groups.size(); ++index) {
    for (const int rank : kind.groups[index].ranks) holder[rank] = static_cast<int>(index);
  }
  return holder;
}

}  // namespace muster
