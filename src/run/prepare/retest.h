#pragma once

#include <set>
#include <string>

#include "run/engine/backend.h"
#include "run/plan/retest/conviction.h"
#include "run/prepare/request.h"

namespace muster {

/// A new run that repeats the test of `conviction` with the workload of `earlier`, which made it. It opens
/// `backend` on just the nodes that the test needs, and takes none of `avoided` as a partner. With
/// `described`, the backend's inventory says all about the nodes; otherwise only whether they are there.
/// Throws InvalidInput or CouldNotTest.
Run open_retest(const Conviction& conviction, const Run& earlier, const std::set<std::string>& avoided,
                Backend& backend, bool described, FabricAdviser* fabric);

}  // namespace muster
