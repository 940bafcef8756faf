#include "features/explain/groups.h"

#include <algorithm>

namespace muster::explain {

std::string JobGroups::Group::title() const {
  if (description == "default_pg") return "the default group";
  return description.empty() || description == "undefined" ? "group " + name : description + " " + name;
}

JobGroups::JobGroups(const std::map<int, Dump>& dumps) {
  // Groups that were split from one parent can share a name.
  std::map<std::pair<std::string, const void*>, size_t> known;
  for (const auto& [rank, dump] : dumps) {
    world_ = std::max(world_, rank + 1);
    std::vector<size_t>& ids = ids_[rank];
    for (const Dump::Group& own : dump.groups) {
      const auto [found, is_new] = known.try_emplace({own.name, own.members.get()}, groups_.size());
      if (is_new)
        groups_.push_back(
            {.name = own.name, .description = own.description, .listed = own.members != nullptr});
      Group& group = groups_[ids.emplace_back(found->second)];
      if (!own.members) group.members.push_back(rank);
      if (!own.members || !is_new) continue;
      group.members = *own.members;
      world_ = std::max(world_, std::ranges::max(group.members) + 1);
    }
  }
}

std::optional<uint32_t> JobGroups::own_index(int rank, size_t id) const {
  const std::vector<size_t>& ids = ids_.at(rank);
  const auto found = std::ranges::find(ids, id);
  return found == ids.end() ? std::nullopt : std::optional(static_cast<uint32_t>(found - ids.begin()));
}

int JobGroups::implied_world() const {
  struct Kind {
    size_t groups = 0;
    size_t largest = 0;
    size_t members = 0;
  };
  std::map<std::string, Kind> kinds;
  for (const Group& group : groups_) {
    if (group.listed) return world_;
    Kind& kind = kinds[group.description];
    kind = {kind.groups + 1, std::max(kind.largest, group.members.size()),
            kind.members + group.members.size()};
  }
  size_t world = world_;
  for (const auto& [description, kind] : kinds) {
    const size_t all = kind.groups * kind.largest;
    if (kind.members == ids_.size() && all - kind.members < kind.largest) world = std::max(world, all);
  }
  return static_cast<int>(world);
}

}  // namespace muster::explain
