#pragma once

#include <string>
#include <vector>

#include "model/groups/group_tree.h"
#include "model/groups/roster.h"

namespace muster::preflight {

/// Groups of one kind and size that lie on the same members, as the eight dp groups under tp 8 do. They run
/// at once, each on its own GPUs, just as they will in the job. So the rounds do not grow with a node's
/// ranks.
struct Bundle {
  std::string kind;
  Traffic traffic;
  /// Indices into the roster, in the order of their ranks.
  std::vector<int> members;
  Strings groups;
  /// For each member and local rank: an index into `groups`, or -1.
  std::vector<std::vector<int>> seats;

  /// The probe's --split. Empty if one group takes all ranks of members that are alike.
  std::string split() const;
};

/// The kind's groups, without the members that are not `present`. Send and receive gives a bundle for each
/// pair of neighbours. A group that is left with one rank is dropped.
std::vector<Bundle> bundles_of(const GroupKind& kind, const Roster& roster, const std::vector<bool>& present);

}  // namespace muster::preflight
