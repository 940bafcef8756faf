#pragma once

#include <memory>

#include "run/engine/backend.h"
#include "run/prepare/backend_config.h"

namespace muster {

/// Real processes on this machine, standing for several nodes that talk over loopback.
std::unique_ptr<Backend> make_local_backend(const BackendConfig& config);

}  // namespace muster
