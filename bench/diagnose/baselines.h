#pragma once

#include "trial.h"

// The two published methods, from their descriptions. Each is given what no operator has: for every group a
// threshold just under what that very group would measure if it were healthy.

namespace muster::bench {

/// Random pairs, then each node of a failed pair beside one that passed: Google's cluster health scanner, and
/// DLRover.
Answer two_passes(const Setting& setting);

/// Each rack, then one node of each, then halves of what fails, then each suspect beside a sound node: NVCRE.
/// Its probing between halves that both pass names no part, and is left out.
Answer bisection(const Setting& setting);

}  // namespace muster::bench
