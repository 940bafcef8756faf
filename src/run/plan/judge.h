#pragma once

#include <optional>

#include "run/plan/job.h"
#include "run/plan/workflow_spec.h"

namespace muster {

/// Whether a job's workload succeeded, failed or could not test, from how it ended and what it printed.
/// Thresholds are not looked at: see thresholds.h. Times and the log's tail are left to the caller.
JobResult judge_workload(const Workload& workload, const Trial& trial, const JobEnd& end,
                         const std::optional<Stop>& stop, Observation observation);

}  // namespace muster
