#include "model/groups/roster.h"

#include <numeric>

#include "base/error.h"
#include "base/text.h"

namespace muster {

int Roster::world_size() const {
  size_t ranks = 0;
  for (const GangMember& member : members) ranks += member.ranks.size();
  return static_cast<int>(ranks);
}

void assign_ranks_in_blocks(Roster& roster, int ranks_each) {
  if (ranks_each < 1 || roster.members.size() * ranks_each > kMaxWorldSize)
    throw InvalidInput("{} with {} ranks each are not between 1 and {} ranks",
                       count_of(roster.members.size(), "member"), ranks_each, kMaxWorldSize);
  assign_ranks_in_blocks(roster, std::vector<int>(roster.members.size(), ranks_each));
}

void assign_ranks_in_blocks(Roster& roster, const std::vector<int>& counts) {
  if (std::reduce(counts.begin(), counts.end(), size_t{0}) > kMaxWorldSize)
    throw InvalidInput("the members have more than {} ranks", kMaxWorldSize);
  int next = 0;
  for (size_t i = 0; i < roster.members.size(); ++i) {
    std::vector<int>& ranks = roster.members[i].ranks;
    ranks.resize(counts.at(i));
    std::iota(ranks.begin(), ranks.end(), next);
    next += counts[i];
  }
}

std::vector<int> member_of_rank(const Roster& roster) {
  const int world_size = roster.world_size();
  std::vector<int> holder(world_size, -1);
  for (size_t index = 0; index < roster.members.size(); ++index) {
    const GangMember& member = roster.members[index];
    for (const int rank : member.ranks) {
      if (rank < 0 || rank >= world_size)
        throw InvalidInput("{} holds rank {}, but the members hold only {} in all", member.name, rank,
                           count_of(world_size, "rank"));
      if (holder[rank] >= 0)
        throw InvalidInput("both {} and {} hold rank {}", roster.members[holder[rank]].name, member.name,
                           rank);
      holder[rank] = static_cast<int>(index);
    }
  }
  return holder;
}

std::string ranked_name(const Doc& pod) {
  const Doc& spec = pod["spec"];
  const std::string host = spec["hostname"].text();
  // The dot that follows it in the full name sorts after a hyphen.
  return (host.empty() ? pod["metadata"]["name"].text() : host) + (spec.has("subdomain") ? "." : "");
}

bool ranks_before(RankOrder order, std::string_view name, std::string_view other) {
  return order == RankOrder::kString || order == RankOrder::kHostname ? name < other
                                                                      : natural_less(name, other);
}

}  // namespace muster
