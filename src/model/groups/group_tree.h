#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/enum_names.h"

namespace muster {

/// The most ranks that a job may have.
constexpr int kMaxWorldSize = 1 << 21;

using Ranks = std::vector<int>;

/// The names are those of the probe's tests.
enum class Pattern { kAllReduce, kAllGather, kReduceScatter, kAllToAll, kSendReceive };
constexpr auto names_of(Pattern /*unused*/) {
  return std::to_array<std::string_view>(
      {"all-reduce", "all-gather", "reduce-scatter", "alltoall", "sendrecv"});
}

/// What a group's ranks send each other.
struct Traffic {
  /// kSendReceive goes only between neighbours in the group's order.
  Pattern collective = Pattern::kAllReduce;
  /// The message size; 0 leaves it to the device.
  uint64_t bytes = 0;
  /// CEL over `value`, the bus bandwidth in GB/s, and its peers' `median` and `best`. Empty for none.
  std::string threshold;

  auto operator<=>(const Traffic&) const = default;
};

struct RankGroup {
  /// Empty for a group that is known by its place in its kind: see GroupKind::name_of_group.
  std::string name;
  Ranks ranks;
  /// In place of its kind's.
  std::optional<Traffic> traffic;

  bool operator==(const RankGroup&) const = default;
};

/// One direction of a regular grid of ranks: `size` of them, `stride` apart.
struct GridAxis {
  int size = 1;
  int stride = 1;

  bool operator==(const GridAxis&) const = default;
};

/// Groups that play one role, such as tp. They share no rank.
struct GroupKind {
  std::string name;
  /// An earlier kind, each of whose groups holds whole groups of this one. Empty for the whole job.
  std::string parent;
  Traffic traffic;
  /// False for a kind that only gives the tree its shape, or whose traffic another kind carries.
  bool tested = true;
  /// Its groups depend on an order of the members that is not known, so it is not tested.
  bool order_unknown = false;
  /// Each group is meant to lie within one NVLink domain.
  bool wants_nvlink = false;
  /// It may leave ranks out, as a scaling group leaves out the cliques beside it.
  bool partial = false;
  std::vector<RankGroup> groups;
  /// If not empty, `groups` is grid_groups(grid), and is stored so.
  std::vector<GridAxis> grid;

  /// "tp/3", or "prefill/leader" for a group with a name.
  std::string name_of_group(size_t index) const;
  const Traffic& traffic_of(size_t index) const;

  bool operator==(const GroupKind&) const = default;
};

/// A workload as named, nested groups of ranks. Placement packs them and preflight tests them; neither knows
/// which framework they came from.
struct GroupTree {
  int world_size = 0;
  /// Parents come before their children. Kinds with one parent may cross each other, as tp and dp do.
  std::vector<GroupKind> kinds;

  /// Null if there is no such kind.
  const GroupKind* find(std::string_view kind) const;

  bool operator==(const GroupTree&) const = default;
};

/// The groups of ranks that differ only along `axes`, ordered by their first rank, each ascending.
std::vector<RankGroup> grid_groups(int world_size, const std::vector<GridAxis>& axes);

/// Throws InvalidInput for a rank that is outside the world, in no group or in two of one kind, for a group
/// that straddles its parent's, and for a name that stands twice.
void check_tree(const GroupTree& tree);

/// For each rank, the index of its group in `kind`, or -1.
std::vector<int> group_of_rank(const GroupKind& kind, int world_size);

/// "0-7,16,24-30:2", where :2 is a step. The order is kept.
std::string format_ranks(const Ranks& ranks);
/// Reads what format_ranks writes. Throws InvalidInput.
Ranks parse_ranks(std::string_view text);

}  // namespace muster
