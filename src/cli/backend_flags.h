#pragma once

#include <memory>
#include <vector>

#include "cli/command_line.h"
#include "run/engine/backend.h"
#include "run/prepare/backend_config.h"

namespace muster::cli {

std::vector<Parameter> backend_parameters();

/// Reads the inventory too. Throws InvalidInput, also for a flag that the chosen backend has no use for.
BackendConfig read_backend_config(const Arguments& arguments);

/// Throws InvalidInput.
std::unique_ptr<Backend> make_backend(const BackendConfig& config);

}  // namespace muster::cli
