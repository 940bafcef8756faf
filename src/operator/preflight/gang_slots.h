#pragma once

#include <vector>

#include "base/text.h"
#include "model/groups/membership.h"

namespace muster::preflight {

struct PodSlot {
  const Doc* pod;
  Membership membership;
};

/// Which pod holds each place of a gang at present.
struct GangSlots {
  /// In the order of their node ranks, once nobody is awaited.
  std::vector<PodSlot> seats;
  /// The places that no pod holds yet, or whose pod is to be checked and has no address. A long list
  /// ends in how many more there are.
  Strings awaited;
  size_t awaited_count = 0;
  std::string source;
  std::string order_unknown;
};

/// `pods` hold at least one live pod that has the check, and outlive the result. Those of other gangs, of
/// earlier restarts and that have been replaced are passed over. Throws InvalidInput for ranks that their
/// owner gave wrongly, and CouldNotTest if the gang's size is unknown.
GangSlots seat_pods(const std::vector<Doc>& pods, const ObjectLookup& lookup);

}  // namespace muster::preflight
