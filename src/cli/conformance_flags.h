#pragma once

#include "cli/command_line.h"
#include "features/conformance/kubernetes_check.h"

// The flags of `muster conformance`. The readers throw InvalidInput.

namespace muster::cli {

std::vector<Parameter> conformance_parameters();

/// Whether Slurm is to be checked. Refuses the flags that are for the other backend.
bool checks_slurm(const Arguments& arguments);
conformance::Timing read_check_pace(const Arguments& arguments);
conformance::KubernetesCheck read_kubernetes_check(const Arguments& arguments);

}  // namespace muster::cli
