#pragma once

#include "run/plan/cables/cable_review.h"

// On InfiniBand the routes are known and no probe can choose its own, so pairs of nodes are chosen for
// theirs.

namespace muster::cables {

/// Pairs that share no cable: for the suspects, on one adapter each, or else for the cables that none has
/// crossed. Empty once there are neither.
std::vector<Trial> next_pairs(const CableReview& review);

/// The directions of the cables between switches that some pair's route takes, and no run has.
std::vector<diagnosis::PartId> links_without_runs(const CableReview& review);

/// Whether enough pairs have crossed the cable of a retest, beside others to compare them with.
bool have_pairs_crossed_focus(const CableReview& review);

}  // namespace muster::cables
