#pragma once

#include "base/process.h"
#include "features/preflight/meeting.h"
#include "model/groups/layout.h"

namespace muster::preflight {

/// Whether srun started the process that has `env`.
bool is_slurm_step(const Environment& env);

/// The meeting of a step's tasks. Task i of a step with one on each node holds the i-th block of ranks; with
/// more on a node, each task is one rank. Throws InvalidInput, also for a layout that is sure not to suit the
/// step.
Meeting meeting_of_step(Environment env, const JobLayout& layout, const PreflightSettings& settings);

}  // namespace muster::preflight
