#pragma once

#include "run/history/record.h"

namespace muster::history {

/// Holds each cohort of `run` to what like nodes that passed measured in `earlier`. Throws InvalidInput if
/// that run has no figure for any of them.
void apply_baseline(const RunRecord& earlier, double tolerance, Run& run);

}  // namespace muster::history
