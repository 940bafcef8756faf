#pragma once

#include <functional>

#include "run/engine/backend.h"
#include "run/prepare/backend_config.h"

namespace muster {

/// Any backend but Kubernetes, which only the operator makes. `notify` hears of waits. Throws InvalidInput.
std::unique_ptr<Backend> make_backend(const BackendConfig& config,
                                      const std::function<void(const std::string&)>& notify);

/// Those of this process's variables that reach workloads and choose their network.
Environment network_settings();

}  // namespace muster
