#pragma once

#include <memory>

#include "run/plan/planner.h"

namespace muster::cables {

/// Whether flows or counters convicted it, and no collective. Only its own retest clears such a conviction.
bool is_cable_conviction(const Conviction& conviction);

/// Probes the cables among the retest's nodes again, the convicted one most. The nodes pass if that is sound.
std::unique_ptr<Planner> make_cable_retest_planner(const WorkflowSpec& workflow, const Cluster& cluster);

}  // namespace muster::cables
