#include "features/preflight/rank_shares.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "model/groups/crossings.h"

namespace muster::preflight {
namespace {

/// The GPUs that are a member's.
struct GpuShare {
  std::optional<int> count;
  /// Its scheduler says so. A survey cannot tell a small share from one that has lost a GPU.
  bool allocated = false;
};

GpuShare gpu_share_of(const std::string& name, const Arrivals& arrivals) {
  constexpr int64_t kMostGpus = 1024;
  if (const auto greeting = arrivals.greetings.find(name); greeting != arrivals.greetings.end()) {
    if (const int64_t count = greeting->second["gpus"].integer(); count > 0 && count <= kMostGpus)
      return {static_cast<int>(count), true};
  }
  const auto surveyed = arrivals.gpus.find(name);
  return surveyed == arrivals.gpus.end() ? GpuShare() : GpuShare{surveyed->second};
}

}  // namespace

SeatedMap seat_as_ranked(Roster roster, const JobLayout& layout) {
  SeatedMap seated{{.roster = std::move(roster)}};
  seated.map.tree = build_tree(layout, seated.map.roster);
  seated.names.reserve(seated.map.roster.members.size());
  for (const GangMember& member : seated.map.roster.members) seated.names.push_back(member.name);
  return seated;
}

SeatedMap seat_in_blocks(Roster roster, const JobLayout& layout, const Arrivals& arrivals, int ranks_each) {
  if (ranks_each > 0) {
    assign_ranks_in_blocks(roster, ranks_each);
    return seat_as_ranked(std::move(roster), layout);
  }
  int most = 0;
  for (const GangMember& member : roster.members)
    most = std::max(most, gpu_share_of(member.name, arrivals).count.value_or(0));

  Strings unknown;
  Strings fewer;
  int next = 0;
  for (GangMember& member : roster.members) {
    const auto [count, allocated] = gpu_share_of(member.name, arrivals);
    if (!count) unknown.push_back(member.name);
    // Shares are powers of two. One that shows none, or seven beside eight, is tested as the others are, and
    // so is named.
    const bool is_share = count > 0 && (allocated || std::has_single_bit(static_cast<unsigned>(*count)));
    if (is_share && *count < most && !allocated) fewer.push_back(member.name);
    member.ranks.resize(is_share ? *count : std::max(most, 1));
    std::iota(member.ranks.begin(), member.ranks.end(), next);
    next += static_cast<int>(member.ranks.size());
  }
  const std::string shortage = fmt::format("it shows fewer GPUs than the {} of its peers", most);
  try {
    SeatedMap seated = seat_as_ranked(std::move(roster), layout);
    if (!fewer.empty()) seated.warnings.push_back(fmt::format("{}: {}", brief_list(fewer), shortage));
    return seated;
  } catch (const InvalidInput& error) {
    if (!unknown.empty()) {
      const auto cause = arrivals.not_ready.find(unknown[0]);
      throw MembersMissing(
          unknown, fmt::format("its ranks are unknown: {}",
                               cause == arrivals.not_ready.end() ? "it shows no GPU" : cause->second));
    }
    if (!fewer.empty()) throw MembersMissing(fewer, fmt::format("{}; {}", shortage, error.what()));
    throw;
  }
}

}  // namespace muster::preflight
