#pragma once

#include <span>

#include "run/plan/job.h"
#include "run/plan/workflow_spec.h"

namespace muster {

/// Compares what nodes that ran alone have said of themselves, within each cohort. A node with fewer GPUs
/// than it should have is a finding. A setting that differs from the fleet's is a warning naming the nodes.
Conclusion compare_hosts(const WorkflowSpec& workflow, std::span<const Job> jobs);

}  // namespace muster
