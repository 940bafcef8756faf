#pragma once

#include <vector>

#include "model/cluster/cluster.h"
#include "run/plan/job.h"
#include "run/plan/workflow_spec.h"

// While some of a gang's members are missing, its plan is a guess: their GPUs are not known, and they may
// never come. So the others get a head start under that guess, and the final plan takes over what fits it.

namespace muster {

/// The same preflight, which only runs each node's check and each group once.
WorkflowSpec head_start_of(WorkflowSpec workflow);
bool is_head_start(const WorkflowSpec& workflow);

/// Those of a head start's `jobs` that ran to their own end, and just as a check of `workflow` would have.
std::vector<Job> jobs_that_count(const WorkflowSpec& head_start, std::vector<Job> jobs,
                                 const WorkflowSpec& workflow, const Cluster& cluster);

}  // namespace muster
