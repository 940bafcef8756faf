#pragma once

#include "features/conformance/pace.h"
#include "features/conformance/record.h"
#include "run/prepare/backend_config.h"

namespace muster::conformance {

/// Runs a job of two tasks, then holds a CPU of one node and asks for all the nodes, which must pend for
/// Resources. `config` says which nodes and how to ask; `only`, unless empty, narrows them. An interrupt cuts
/// it short. Throws InvalidInput for a name that Slurm does not have; every other obstacle is in the record.
CheckRecord check_slurm(BackendConfig config, const Strings& only, const Timing& pace,
                        const Progress& progress);

}  // namespace muster::conformance
