#pragma once

#include <memory>

#include "run/plan/planner.h"

namespace muster {

/// Finds the faulty parts of each cohort by inference from the figures of its own runs: see docs/diagnose.md.
/// It refers to both arguments, which must outlive it.
std::unique_ptr<Planner> make_diagnosis_planner(const WorkflowSpec& workflow, const Cluster& cluster);

}  // namespace muster
