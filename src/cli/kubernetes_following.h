#pragma once

#include "cli/command_line.h"
#include "clients/kube/client.h"
#include "run/engine/run.h"

// Each prints the report of a Certification or WorkloadRun from its journal, and returns the exit status.
// Each throws InvalidInput or CouldNotTest for a run that has not begun.

namespace muster::cli {

/// Shows its progress until it ends or `timeout` has passed, and keeps a copy for `muster report`. Ctrl-C
/// halts the run; other signals leave it going on.
int follow_run(const kube::Client& client, const Doc& resource, std::optional<Duration> timeout,
               const Arguments& arguments);

int print_run_as_it_stands(const kube::Client& client, const Doc& resource, const Arguments& arguments);

/// Follows it to its end, keeps a copy and returns it. Throws InvalidInput or CouldNotTest.
Run await_run(const kube::Client& client, const Doc& resource, const Arguments& arguments);

}  // namespace muster::cli
