#pragma once

#include <memory>

#include "backends/common/config.h"
#include "run/engine/backend.h"

namespace muster {

/// Real processes on this machine, standing for several nodes that talk over loopback.
std::unique_ptr<Backend> make_local_backend(const BackendConfig& config);

}  // namespace muster
