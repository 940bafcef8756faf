#pragma once

#include <functional>
#include <memory>

#include "clients/kube/client.h"
#include "operator/runs/settings.h"
#include "run/engine/backend.h"

namespace muster::runs {

using Warn = std::function<void(const std::string& message)>;

/// A backend for `muster doctor`, which runs the probe in pods that are built as a run's are. An empty
/// `image` is the probe categories' own.
std::unique_ptr<Backend> make_doctor_pods(kube::Client client, RunSettings settings, std::string image,
                                          Warn warn);

}  // namespace muster::runs
