#pragma once

#include <optional>

#include "run/plan/cables/cable_review.h"

namespace muster::cables {

/// The next job of the test `paths`: flows for the cables that are yet to be covered, and through each
/// suspect. Nothing if there is no more to send.
std::optional<Trial> next_flows(const CableReview& review);

/// Whether flows have crossed the part as often, and under as much load, as the diagnosis asks.
bool is_covered(const CableReview& review, diagnosis::PartId part);

}  // namespace muster::cables
