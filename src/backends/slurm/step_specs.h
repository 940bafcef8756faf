#pragma once

#include <string>

#include "clients/slurm/step.h"
#include "run/engine/backend.h"
#include "run/prepare/backend_config.h"

// What the Slurm backend asks srun to run.

namespace muster {

/// A step whose tasks unpack `archive` on their nodes' own disks, and run its agent, which dials `port` on
/// srun's host.
slurm::StepSpec agents_step(const BackendConfig& config, const Strings& nodes, const std::string& secret,
                            const std::string& archive, int port);

/// A workload other than the probe.
struct WorkloadStep {
  slurm::StepSpec spec;
  /// What the workload finds set.
  Environment env;
};
/// `mpi` is srun's plugin, and `first_host` where the others reach the first node. The job is left open.
WorkloadStep workload_step(const SlurmSettings& settings, const Launch& launch, const std::string& mpi,
                           const std::string& first_host);

/// A warning for each part of `command` that a step cannot honour.
Strings step_doubts(const Command& command);

/// An image as pyxis wants it, with # after the registry.
std::string pyxis_image(std::string image);

}  // namespace muster
