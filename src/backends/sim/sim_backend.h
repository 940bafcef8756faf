#pragma once

#include <memory>
#include <string_view>

#include "run/engine/backend.h"

namespace muster {

/// A backend that starts nothing: jobs run on a model of a cluster, on a virtual clock, and print what the
/// real programs would. `description` is a SimulatedCluster (see docs/simulator.md), any inventory, which is
/// simulated as healthy, or empty for a small cluster. Throws InvalidInput naming `source` and the line.
std::unique_ptr<Backend> make_sim_backend(std::string_view description, std::string_view source);

}  // namespace muster
