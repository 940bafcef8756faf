#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "formats/doc/doc.h"
#include "model/groups/group_tree.h"

namespace muster {

/// One pod of a gang, or one node of a Slurm step.
struct GangMember {
  /// The pod's name; on Slurm, the node's.
  std::string name;
  /// The pod's UID, which tells it from an earlier pod of the same name.
  std::string uid;
  std::string node;
  /// Where the other members reach it.
  std::string address;
  /// The ranks that it holds, by local rank: the first runs on its first GPU.
  Ranks ranks;
  /// Its node's NVLink domain, and the switches above that node, nearest first. Empty if unknown.
  std::string clique;
  Strings switches;
  /// Why it will run no check, if it will not: it has already started, or was admitted without one. Nobody
  /// waits for it, and its groups are tested without it.
  std::string absent;
  /// The pod's object or a part of it, for layouts that read labels and for CEL's `pod`. Never stored.
  Doc pod;
};

/// Who holds which rank.
struct Roster {
  /// In the launcher's order of node ranks, where that is known.
  std::vector<GangMember> members;
  /// Where the order came from, in words: "the Job's completion indices".
  std::string source;
  /// Why the launcher's order cannot be known, if it cannot. `members` is then in no meaningful order, and
  /// only what does not depend on it is tested.
  std::string order_unknown;

  int world_size() const;
};

/// Gives each member, in order, the next `ranks_each` ranks.
void assign_ranks_in_blocks(Roster& roster, int ranks_each);
/// The same with a count for each member.
void assign_ranks_in_blocks(Roster& roster, const std::vector<int>& counts);

/// For each rank, the index of its member. Throws InvalidInput if a rank has no member, or two.
std::vector<int> member_of_rank(const Roster& roster);

/// How a launcher ranks a gang's pods, for an owner who knows better than the pods show. Placement and
/// preflight both read it.
inline constexpr const char* kRankOrderAnnotation = "muster.dev/rank-order";

/// By the controller's indices; by host name, node7 before node66; or, under two names, by host name as text,
/// as torchrun's c10d rendezvous does.
enum class RankOrder { kIndex, kNatural, kString, kHostname, kUnknown };
constexpr auto names_of(RankOrder /*unused*/) {
  return std::to_array<std::string_view>({"index", "natural", "string", "hostname", "unknown"});
}

constexpr bool goes_by_name(RankOrder order) {
  return order != RankOrder::kIndex && order != RankOrder::kUnknown;
}

/// As much of a pod's full host name as decides its order.
std::string ranked_name(const Doc& pod);
/// Compares two of those. An order that does not go by name breaks its ties naturally.
bool ranks_before(RankOrder order, std::string_view name, std::string_view other);

}  // namespace muster
