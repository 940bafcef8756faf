#pragma once

#include "run/engine/driver.h"
#include "run/prepare/request.h"

namespace muster {

/// Drives a journalled run to its end, as `drive` does. Then it settles with `fabric`, unless that is null,
/// and has `history` remember the result.
Run finish_run(Run run, Backend& backend, Journal& journal, const RunHistory& history, FabricAdviser* fabric,
               const RunObserver& observer, std::vector<Event> first_events = {});

}  // namespace muster
