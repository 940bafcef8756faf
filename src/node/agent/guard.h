#pragma once

#include "base/units.h"

namespace muster {

constexpr Duration kGuardHeartbeat = std::chrono::seconds(5);

/// `muster-probe guard`: runs the program in the Start message on standard input, and ends it with all its
/// descendants when that input closes or is silent for a minute. It is how muster runs other programs than
/// the probe over ssh, which by itself would leave them running; it listens to nobody but its parent.
/// Returns the program's status as a shell would.
int run_guard();

}  // namespace muster
