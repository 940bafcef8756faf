#pragma once

#include "backends/common/config.h"
#include "cli/command_line.h"
#include "features/conformance/record.h"
#include "run/engine/backend.h"

namespace muster::cli {

/// `backend`, able to run those of `workflows` that are checks. On Slurm they are made now, and only reported
/// in their turn: once the backend is open, the run's own job holds every node. Throws InvalidInput or
/// CouldNotTest.
std::unique_ptr<Backend> prepare_checks(std::unique_ptr<Backend> backend, const BackendConfig& config,
                                        const std::vector<WorkflowSpec>& workflows,
                                        const Arguments& arguments);

/// To standard error, unless --quiet was given.
conformance::Progress check_progress(const Arguments& arguments);

/// Writes every form of the evidence, and returns the folder: `folder`, or if that is empty a new one in the
/// state folder. Throws InvalidInput or CouldNotTest.
std::string keep_evidence(const conformance::CheckRecord& record, std::string folder = {});

}  // namespace muster::cli
