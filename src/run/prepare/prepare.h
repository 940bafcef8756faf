#pragma once

#include "run/engine/backend.h"
#include "run/prepare/request.h"

// From a request to a run that can start, for the command line and the operator alike. Each function throws
// InvalidInput or CouldNotTest.

namespace muster {

/// With `onlyFailed`, reads that run and narrows the request to what did not pass it. With `all_categories`
/// the request's own are replaced by that run's.
void narrow_request(RunRequest& request, const RunHistory& history, bool all_categories);

/// All input is checked before any node is touched. `fabric` is null if no controller is to be asked.
Run prepare_run(RunRequest request, const Catalog& catalog, Backend& backend, const RunHistory& history,
                FabricAdviser* fabric);

/// Opens the backend again for a stored run. A node that could be reached before and cannot now is lost.
std::vector<Event> reconnect(const Run& run, Backend& backend);

}  // namespace muster
