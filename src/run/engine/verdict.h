#pragma once

#include <vector>

#include "run/engine/run.h"

namespace muster {

/// The result of one tier: a workflow, or the whole run.
struct Standing {
  Outcome outcome = Outcome::kCouldNotTest;
  /// Each targeted node is in exactly one of these, in natural order. Failing comes before being untested.
  Strings passed;
  Strings failed;
  Strings untested;
};

struct WorkflowVerdict {
  Standing standing;
  /// All that is known: from before the launch, from the planner, and from lost agents.
  Conclusion conclusion;
};

struct Verdict {
  Standing standing;
  /// One for each of the run's workflows.
  std::vector<WorkflowVerdict> workflows;
};

/// Depends on nothing but `run`, which need not have finished. It passes only if every workflow has ended
/// and every targeted node passed it.
Verdict judge_run(const Run& run);

}  // namespace muster
