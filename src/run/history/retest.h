#pragma once

#include <functional>
#include <set>
#include <string>

#include "run/engine/backend.h"
#include "run/plan/retest/conviction.h"

namespace muster::history {

/// What others know of the nodes just now, such as a partition controller. Each may be empty.
struct Advisers {
  std::function<void(Cluster&)> prepare;
  std::function<void(WorkflowSpec&)> explain;
};

/// A new run that repeats the test of `conviction` with the workload of `earlier`, which made it. It opens
/// `backend` on just the nodes that the test needs, and takes none of `avoided` as a partner. With
/// `described`, the backend's inventory says all about the nodes; otherwise only whether they are there.
/// Throws InvalidInput or CouldNotTest.
Run open_retest(const Conviction& conviction, const Run& earlier, const std::set<std::string>& avoided,
                Backend& backend, bool described, const Advisers& advisers);

}  // namespace muster::history
