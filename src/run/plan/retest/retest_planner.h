#pragma once

#include "run/plan/planner.h"

namespace muster::retest {

/// Repeats a conviction's test until it has passed often enough, or failed again. Before a failure counts,
/// the partners are tried without the part, or the part with other partners.
std::unique_ptr<Planner> make_retest_planner(const WorkflowSpec& workflow, const Cluster& cluster);

}  // namespace muster::retest
