#pragma once

#include "features/explain/groups.h"

namespace muster::explain {

/// What the dumps show, by following who waits for whom.
struct Waits {
  enum class Kind {
    kNobodyWaits,
    /// Ranks made different calls in one collective.
    kDisagreement,
    /// A rank that others wait for is outside any operation, or alone in one.
    kStopped,
    /// Ranks wait for one another in a circle.
    kWrongOrder,
    /// All that is waited for is ranks with no dump.
    kAbsent,
    /// Every rank of an operation came to it.
    kAllArrived,
  };

  Kind kind = Kind::kNobodyWaits;
  /// What each did, such as "did not come to all_reduce 5 of the default group". For kAllArrived they are the
  /// operations' members.
  std::map<int, std::string> ranks;
  /// Those with an unfinished operation.
  std::set<int> waiting;
};

/// What the logs add to the dumps.
struct Victims {
  std::set<int> timed_out;
  std::set<int> lost_peer;

  bool contains(int rank) const { return timed_out.contains(rank) || lost_peer.contains(rank); }
};

/// Linear in the ranks. `world` counts those with no dump too.
Waits follow_waits(const Evidence& evidence, const JobGroups& groups, const Victims& victims, int world);

}  // namespace muster::explain
