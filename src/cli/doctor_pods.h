#pragma once

#include <memory>

#include "cli/command_line.h"
#include "run/engine/backend.h"

namespace muster::cli {

/// The flags that `muster doctor` takes only on Kubernetes, beside `cluster_flags`.
std::vector<Parameter> doctor_pod_parameters();

/// Runs each launch of the probe in a pod of its own, built as a run's pods are. It needs no operator, and no
/// way from the pods back to this machine. Throws InvalidInput or CouldNotTest.
std::unique_ptr<Backend> make_doctor_pods(const Arguments& arguments);

}  // namespace muster::cli
