#pragma once

#include <set>
#include <string>

#include "base/random.h"

// The two published methods, from their descriptions. Each is given what no operator has: for every group a
// threshold just under what that very group would measure if it were healthy.

namespace muster::bench {

/// What a method made of one cluster.
struct Answer {
  std::set<std::string> accused;
  int rounds = 0;
};

// `description` is a SimulatedCluster.

/// Random pairs, then each node of a failed pair beside one that passed: Google's cluster health scanner, and
/// DLRover.
Answer two_passes(const std::string& description, Random random);

/// Each rack, then one node of each, then halves of what fails, then each suspect beside a sound node: NVCRE.
/// Its probing between halves that both pass names no part, and is left out.
Answer bisection(const std::string& description);

}  // namespace muster::bench
