#include "features/explain/dissent.h"

#include <algorithm>

namespace muster::explain {
namespace {

std::string words_for(const Dump::Call& call) {
  return call.size.empty() ? call.operation : fmt::format("{} of {}", call.operation, call.size);
}

/// By the kind of group and the call, how often the whole job made it.
using Habits = std::map<std::pair<std::string, Dump::Call>, size_t>;

Habits count_calls(const std::map<int, Dump>& dumps) {
  Habits habits;
  for (const auto& [rank, dump] : dumps) {
    for (const Dump::Entry& entry : dump.entries)
      ++habits[{dump.groups[entry.group].description, dump.calls[entry.call]}];
  }
  return habits;
}

}  // namespace

const Dump::Entry* find_collective(const Dump& dump, std::optional<uint32_t> group, int64_t number) {
  const auto found = std::ranges::find_if(dump.entries, [&](const Dump::Entry& entry) {
    return entry.group == group && entry.number == number && !dump.calls[entry.call].peer;
  });
  return found == dump.entries.end() ? nullptr : &*found;
}

std::map<int, std::string> find_dissenters(const std::map<int, Dump>& dumps, const JobGroups& groups,
                                           const std::set<Collective>& collectives) {
  std::map<int, std::string> dissenters;
  std::optional<Habits> habits;
  std::optional<size_t> settled;
  for (const auto& [id, number] : collectives) {
    if (settled == id) continue;
    const JobGroups::Group& group = groups[id];
    std::map<Dump::Call, std::vector<int>> sides;
    for (const int member : group.members) {
      const auto dump = dumps.find(member);
      if (dump == dumps.end()) continue;
      if (const Dump::Entry* entry = find_collective(dump->second, groups.own_index(member, id), number))
        sides[dump->second.calls[entry->call]].push_back(member);
    }
    if (sides.size() < 2) continue;
    settled = id;
    if (!habits) habits = count_calls(dumps);
    // Between two ranks, the call that the job makes more often is the right one.
    const auto backing = [&](const auto& side) {
      return std::pair(side.second.size(), (*habits)[{group.description, side.first}]);
    };
    const auto most = std::ranges::max_element(sides, {}, backing);
    const bool tied = std::ranges::count(sides, backing(*most), backing) > 1;
    for (const auto& [call, ranks] : sides) {
      const bool leads = call == most->first;
      const Dump::Call& other = !leads                  ? most->first
                                : most == sides.begin() ? sides.rbegin()->first
                                                        : sides.begin()->first;
      for (const int rank : leads && !tied ? std::vector<int>() : ranks) {
        dissenters[rank] = fmt::format("called {} as collective {} of {}, where others called {}",
                                       words_for(call), number, group.title(), words_for(other));
      }
    }
  }
  return dissenters;
}

bool breaks_own_order(const Dump& dump, size_t index) {
  const auto same = [&](size_t a, size_t b) {
    return dump.entries[a].group == dump.entries[b].group && dump.entries[a].call == dump.entries[b].call;
  };
  bool has_habit = false;
  for (size_t earlier = 1; earlier < index; ++earlier) {
    if (!same(earlier - 1, index - 1)) continue;
    if (same(earlier, index)) return false;
    has_habit = true;
  }
  return has_habit;
}

}  // namespace muster::explain
