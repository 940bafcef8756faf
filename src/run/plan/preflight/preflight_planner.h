#pragma once

#include <memory>

#include "run/plan/planner.h"

namespace muster {

/// Runs each node's check and behind it the node's groups, and then whatever it takes to confirm and locate
/// what went wrong. No number of rounds depends on the number of nodes.
std::unique_ptr<Planner> make_preflight_planner(const WorkflowSpec& workflow, const Cluster& cluster);

}  // namespace muster
