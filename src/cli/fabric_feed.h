#pragma once

#include <optional>

#include "cli/command_line.h"
#include "features/nvlink/feed/health.h"
#include "run/engine/journal.h"

// --fabric, for the commands that run.

namespace muster::cli {

/// Asks the controller, and notes in the header where it is, for the run's end. Nothing without --fabric.
/// Throws InvalidInput or CouldNotTest.
std::optional<nvlink::FabricEvidence> consult_fabric(const Arguments& arguments, RunHeader& header);

/// If the run has a controller: adds the faults that have arisen meanwhile, and reports the verdicts and the
/// traffic of the jobs that ended after `since`. A controller that is away by now costs only a warning.
void settle_with_fabric(Run& run, Journal& journal, Time since);

}  // namespace muster::cli
