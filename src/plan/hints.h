#pragma once

#include <span>

#include "plan/job.h"
#include "plan/workflow_spec.h"

namespace muster {

/// Warnings about jobs that passed, or about the fleet as a whole: what an operator should look at although
/// it breaks no threshold.
Strings hints_from(const WorkflowSpec& workflow, std::span<const Job> jobs);

/// Without those that compare the jobs with each other, for a planner that does so itself.
Strings hints_from_output(const WorkflowSpec& workflow, std::span<const Job> jobs);

}  // namespace muster
