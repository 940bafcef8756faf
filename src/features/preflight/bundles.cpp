#include "features/preflight/bundles.h"

#include <algorithm>
#include <map>
#include <tuple>

namespace muster::preflight {
namespace {

class Bundler {
 public:
  Bundler(const GroupKind& kind, const Roster& roster, const std::vector<bool>& present)
      : kind_(kind),
        roster_(roster),
        present_(present),
        holder_(member_of_rank(roster)),
        local_rank_(holder_.size()),
        place_(roster.members.size(), -1) {
    for (const GangMember& member : roster.members) {
      for (int local = 0; local < std::ssize(member.ranks); ++local) local_rank_[member.ranks[local]] = local;
    }
  }

  /// Pieces with different `turn`s may share a rank.
  void add(size_t group, Ranks ranks, size_t turn) {
    std::erase_if(ranks, [&](int rank) { return !present_[holder_[rank]]; });
    if (ranks.size() < 2) return;
    std::vector<int> members;
    for (const int rank : ranks) {
      if (place_[holder_[rank]] >= 0) continue;
      place_[holder_[rank]] = static_cast<int>(members.size());
      members.push_back(holder_[rank]);
    }
    const Traffic& traffic = kind_.traffic_of(group);
    const auto [found, is_new] = places_.try_emplace({turn, ranks.size(), members, traffic}, bundles_.size());
    if (is_new) {
      bundles_.push_back({kind_.name, traffic, members});
      for (const int member : members)
        bundles_.back().seats.emplace_back(roster_.members[member].ranks.size(), -1);
    }
    Bundle& bundle = bundles_[found->second];
    for (const int rank : ranks)
      bundle.seats[place_[holder_[rank]]][local_rank_[rank]] = static_cast<int>(bundle.groups.size());
    bundle.groups.push_back(kind_.name_of_group(group));
    for (const int member : members) place_[member] = -1;
  }

  std::vector<Bundle> take() { return std::move(bundles_); }

 private:
  const GroupKind& kind_;
  const Roster& roster_;
  const std::vector<bool>& present_;
  std::vector<int> holder_;
  std::vector<int> local_rank_;
  /// While a piece is added: each member's place among its members.
  std::vector<int> place_;
  std::map<std::tuple<size_t, size_t, std::vector<int>, Traffic>, size_t> places_;
  std::vector<Bundle> bundles_;
};

}  // namespace

std::string Bundle::split() const {
  const bool alike = std::ranges::count(seats, seats[0]) == std::ssize(seats);
  if (alike && std::ranges::count(seats[0], 0) == std::ssize(seats[0])) return "";
  Strings nodes;
  for (size_t member = 0; member < (alike ? 1 : seats.size()); ++member) {
    Strings entries;
    for (const int group : seats[member]) entries.push_back(group < 0 ? "-" : std::to_string(group));
    nodes.push_back(join(entries, ","));
  }
  return join(nodes, "/");
}

std::vector<Bundle> bundles_of(const GroupKind& kind, const Roster& roster,
                               const std::vector<bool>& present) {
  Bundler bundler(kind, roster, present);
  for (size_t group = 0; group < kind.groups.size(); ++group) {
    const Ranks& ranks = kind.groups[group].ranks;
    if (kind.traffic_of(group).collective != Pattern::kSendReceive) {
      bundler.add(group, ranks, 0);
      continue;
    }
    for (size_t i = 0; i + 1 < ranks.size(); ++i) bundler.add(group, {ranks[i], ranks[i + 1]}, i % 2);
  }
  return bundler.take();
}

}  // namespace muster::preflight
