#pragma once

#include <functional>
#include <string>

#include "features/conformance/pace.h"
#include "features/conformance/record.h"

// How the gang that cannot fit is held, on any backend.

namespace muster::conformance {

/// When to stop watching it. A scheduler that has not refused it is given longer, but not beyond `limit`.
Time end_of_hold(Time submitted, Duration hold, bool refused, Time limit = Time::max());

/// Calls `hold` for each submission, with its number from 1, until one has made a finding. Returns what that
/// one saw, or else what the first did.
std::string hold_each(const Timing& pace, Recorder& recorder, const std::function<std::string(int)>& hold);

}  // namespace muster::conformance
