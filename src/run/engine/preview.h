#pragma once

#include "run/engine/run.h"

namespace muster {

/// Fills in the jobs that a new run will launch if all of them pass, from the planners that will launch them.
/// Of a planner whose later rounds depend on figures, only the first round is shown, and the workflow is
/// left without a conclusion.
void plan_ahead(Run& run);

}  // namespace muster
