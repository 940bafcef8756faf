#pragma once

#include <span>

#include "run/plan/job.h"
#include "run/plan/workflow_spec.h"

namespace muster {

/// Warnings about the jobs' output and thresholds: what an operator should look at although it is no fault.
Strings hints_from(const WorkflowSpec& workflow, std::span<const Job> jobs);

/// Without those about thresholds, for a planner that weighs them itself.
Strings hints_from_output(const WorkflowSpec& workflow, std::span<const Job> jobs);

}  // namespace muster
