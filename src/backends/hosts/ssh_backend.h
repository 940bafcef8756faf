#pragma once

#include <memory>

#include "run/engine/backend.h"
#include "run/prepare/backend_config.h"

namespace muster {

/// Bare hosts. One ssh connection to each carries a copy of the probe there and then stays as its agent's
/// channel, so hosts need no shared file system, no open port and no way back to this machine.
/// Throws InvalidInput if there is no ssh.
std::unique_ptr<Backend> make_ssh_backend(const BackendConfig& config);

}  // namespace muster
