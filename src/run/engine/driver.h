#pragma once

#include <functional>

#include "run/engine/backend.h"
#include "run/engine/journal.h"
#include "run/engine/run.h"

namespace muster {

/// Called after each step, and at least twice a second.
using RunObserver = std::function<void(const Run& run, const Changes& changes, Time now)>;

/// Runs the engine against an opened backend until the run ends, is interrupted or meets its deadline, and
/// closes the backend. `first_events` are what happened while nobody was watching. If the journal cannot be
/// written the run halts, and what it has found is still returned, but is no pass. The backend's messages are
/// redacted; its output goes raw to the readers and to the journal.
Run drive(Run run, Backend& backend, Journal& journal, const RunObserver& observer,
          std::vector<Event> first_events = {});

/// Fills in the jobs that a new run will launch if all of them pass, from the planners that will launch them.
/// Of a planner whose later rounds depend on figures, only the first round is shown, and the workflow is
/// left without a conclusion.
void plan_ahead(Run& run);

}  // namespace muster
