#pragma once

#include <memory>
#include <string>

#include "node/probe/device.h"
#include "node/probe/gloo/plugin.h"

namespace muster::probe {

// All throw Failure.

/// Loads the plug-in from the folder muster-probe-cpu beside the program.
const MusterGloo& load_gloo();
/// Refuses a network interface that is missing or has no address.
void check_interface(const std::string& name);
std::unique_ptr<Communicator> connect_gloo(const MusterGloo& gloo, Rank& rank, const ConnectOptions& route);

}  // namespace muster::probe
