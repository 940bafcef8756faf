#pragma once

#include <memory>

#include "backend/common/config.h"
#include "engine/backend.h"

namespace muster {

/// Real processes on this machine, standing for several nodes that talk over loopback.
std::unique_ptr<Backend> make_local_backend(const BackendConfig& config);

}  // namespace muster
