#pragma once

#include "features/conformance/category.h"
#include "run/prepare/backend_config.h"

namespace muster::conformance {

/// On Slurm, makes the checks among `workflows` now, and returns what reports them in their turn: once a
/// run's backend is open, its own job holds every node. Empty on other backends. Throws InvalidInput or
/// CouldNotTest.
CheckRunner check_slurm_early(const BackendConfig& config, const std::vector<WorkflowSpec>& workflows,
                              const Progress& progress);

/// Writes every form of the evidence, and returns the folder: `folder`, or if that is empty a new one in the
/// state folder. Throws InvalidInput or CouldNotTest.
std::string keep_evidence(const CheckRecord& record, std::string folder = {});

}  // namespace muster::conformance
