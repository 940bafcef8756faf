#include "model/groups/crossings.h"

#include <fmt/format.h>

#include <unordered_map>
#include <utility>

namespace muster {
namespace {

/// Counts the distinct places, of one sort, that a group's members are in.
class PlaceCounter {
 public:
  template <class PlaceOf>
  PlaceCounter(const Roster& roster, PlaceOf place_of) {
    std::unordered_map<std::string_view, int> numbers;
    for (const GangMember& member : roster.members) {
      const std::string_view place = place_of(member);
      places_.push_back(place.empty() ? -1 : numbers.try_emplace(place, numbers.size()).first->second);
    }
    last_group_.assign(numbers.size(), -1);
  }

  /// 1 if the member's place is new to the group. Groups are asked about one after another.
  int add(int group, int member) {
    const int place = places_[member];
    return place >= 0 && std::exchange(last_group_[place], group) != group ? 1 : 0;
  }

 private:
  std::vector<int> places_;
  std::vector<int> last_group_;
};

}  // namespace

std::vector<Spread> spreads_of(const GroupKind& kind, const Roster& roster) {
  const std::vector<int> holder = member_of_rank(roster);
  PlaceCounter nodes(roster,
                     [](const GangMember& one) -> auto& { return one.node.empty() ? one.name : one.node; });
  PlaceCounter cliques(roster, [](const GangMember& one) -> auto& { return one.clique; });
  PlaceCounter switches(roster, [](const GangMember& one) {
    return one.switches.empty() ? std::string_view() : std::string_view(one.switches[0]);
  });
  std::vector<Spread> spreads(kind.groups.size());
  for (int group = 0; group < std::ssize(spreads); ++group) {
    for (const int rank : kind.groups[group].ranks) {
      spreads[group].nodes += nodes.add(group, holder[rank]);
      spreads[group].cliques += cliques.add(group, holder[rank]);
      spreads[group].switches += switches.add(group, holder[rank]);
    }
  }
  return spreads;
}

Strings doubts_about_groups(const GroupTree& tree, const Roster& roster) {
  Strings doubts;
  Strings unknown;
  for (const GroupKind& kind : tree.kinds) {
    if (kind.order_unknown) unknown.push_back(kind.name);
    if (!kind.wants_nvlink || !kind.tested) continue;
    const std::vector<Spread> spreads = spreads_of(kind, roster);
    Strings split_up;
    for (size_t i = 0; i < spreads.size(); ++i) {
      if (spreads[i].cliques > 1) split_up.push_back(kind.name_of_group(i));
    }
    if (split_up.empty()) continue;
    doubts.push_back(fmt::format("{} {} NVLink cliques, so part of the traffic takes the network",
                                 brief_list(split_up), split_up.size() == 1 ? "spans" : "span"));
  }
  if (!roster.order_unknown.empty()) {
    doubts.push_back(fmt::format(
        "the order of the ranks is not known ({}), {}", roster.order_unknown,
        unknown.empty() ? "and no group depends on it"
                        : fmt::format("so the {} groups are not tested", join(unknown, " and "))));
  }
  return doubts;
}

std::string brief_list(const Strings& items, size_t most) {
  if (items.size() <= most) return join(items, ", ");
  return fmt::format("{} and {} more",
                     join({items.begin(), items.begin() + static_cast<ptrdiff_t>(most)}, ", "),
                     items.size() - most);
}

}  // namespace muster
