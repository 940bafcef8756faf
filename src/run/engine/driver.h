#pragma once

#include <functional>

#include "run/engine/backend.h"
#include "run/engine/journal.h"

namespace muster {

/// Called after each step, and at least twice a second.
using RunObserver = std::function<void(const Run& run, const Changes& changes, Time now)>;

/// Runs the engine against an opened backend until the run ends, is interrupted or meets its deadline, and
/// closes the backend. `first_events` are what happened while nobody was watching. If the journal cannot be
/// written the run halts, and what it has found is still returned, but is no pass. The backend's messages are
/// redacted; its output goes raw to the readers and to the journal.
Run drive(Run run, Backend& backend, Journal& journal, const RunObserver& observer,
          std::vector<Event> first_events = {});

}  // namespace muster
