#pragma once

#include "features/preflight/meeting.h"
#include "model/groups/layout.h"

namespace muster::preflight {

/// The map of members that attend under their own names, and hold blocks of ranks in `roster`'s order. A
/// block has `ranks_each` ranks; if that is 0, as many as the `gpus` in the member's greeting, or else as its
/// survey found. Throws InvalidInput for a layout that does not fit, and CouldNotTest where the cause may be
/// a member whose GPUs are unknown or fewer than the others'.
SeatedMap seat_in_blocks(Roster roster, const JobLayout& layout, const Arrivals& arrivals, int ranks_each);

/// The same for members that already hold their ranks. Throws InvalidInput.
SeatedMap seat_as_ranked(Roster roster, const JobLayout& layout);

}  // namespace muster::preflight
