#pragma once

#include <set>
#include <string>

#include "run/history/record.h"

// What earlier runs bring to a new one.

namespace muster::history {

/// Holds each cohort of `run` to what like nodes that passed measured in `earlier`. Throws InvalidInput if
/// that run has no figure for any of them.
void apply_baseline(const RunRecord& earlier, double tolerance, Run& run);

/// Has a diagnosis suspect these parts more readily than others.
void apply_priors(const std::set<std::string>& convicted, Run& run);

}  // namespace muster::history
