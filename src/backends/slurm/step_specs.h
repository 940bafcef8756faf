#pragma once

#include <string>

#include "clients/slurm/step.h"
#include "run/engine/backend.h"
#include "run/prepare/backend_config.h"

// What the Slurm backend asks srun to run.

namespace muster {

/// The job that a step is part of.
struct StepJob {
  /// The default is for a preview.
  std::string id = "JOB";
  /// By node, the GPUs that it holds.
  std::map<std::string, int> gpus;
};

/// A step whose tasks unpack `archive` on their nodes' own disks, and run its agent, which dials `port` on
/// srun's host.
slurm::StepSpec agents_step(const BackendConfig& config, const StepJob& job, const Strings& nodes,
                            const std::string& secret, const std::string& archive, int port);

/// A workload other than the probe.
struct WorkloadStep {
  slurm::StepSpec spec;
  /// What the workload finds set.
  Environment env;
};
/// `mpi` is srun's plugin, and `first_host` where the others reach the first node.
WorkloadStep workload_step(const SlurmSettings& settings, const StepJob& job, const Launch& launch,
                           const std::string& mpi, const std::string& first_host);

/// Removes the containers that the job's steps left on `nodes`, which pyxis keeps for ever by default.
slurm::StepSpec container_removal_step(const SlurmSettings& settings, const StepJob& job,
                                       const Strings& nodes);

/// A warning for each part of `command` that a step cannot honour.
Strings step_doubts(const Command& command);

/// An image as pyxis wants it, with # after the registry.
std::string pyxis_image(std::string image);

}  // namespace muster
