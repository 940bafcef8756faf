#pragma once

#include <memory>

#include "run/engine/backend.h"
#include "run/prepare/backend_config.h"

namespace muster {

/// Runs the user's launcher once for each group, with the workload's words as its arguments.
/// Throws InvalidInput if there is no such launcher.
std::unique_ptr<Backend> make_command_backend(const BackendConfig& config);

}  // namespace muster
