#pragma once

#include <memory>

#include "clients/slurm/client.h"
#include "run/engine/backend.h"
#include "run/prepare/backend_config.h"

namespace muster {

/// Runs in one Slurm job: the probe through agents that one step starts, any other workload as a step for
/// each group.
std::unique_ptr<Backend> make_slurm_backend(const BackendConfig& config, slurm::Notify notify);

}  // namespace muster
