#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "node/agent/protocol.h"

// An agent runs the probe's own tests and nothing else, whoever holds its secret.

namespace muster {

/// Whether a variable may be set for a test: those that tune the GPU and network libraries may, unless they
/// name a file, which could load code or overwrite something.
bool agent_passes_on(std::string_view name, std::string_view value);

/// Why an agent will not run `request`; empty if it will.
std::string agent_objection(const ProgramRequest& request);

/// How long an agent may stay silent unless the user says otherwise.
inline constexpr std::chrono::seconds kAgentTimeout{30};

}  // namespace muster
