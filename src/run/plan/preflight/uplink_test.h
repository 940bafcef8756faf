#pragma once

#include "run/plan/preflight/review.h"

// While a job's groups fill an uplink, the design may hide its fault. So afterwards a few pairs cross each
// one, in rounds of their own.

namespace muster::preflight {

inline constexpr const char* kUplinkPurpose = "uplinks";

/// Empty once that is done, or if the job crosses no uplink.
std::vector<Trial> next_uplink_round(const Review& review);

/// The job's uplinks that are not convicted, and yet have more than that probability of a fault that stops
/// it.
Strings unsettled_uplinks(const Review& review, double probability);

}  // namespace muster::preflight
