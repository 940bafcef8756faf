#pragma once

#include <memory>

#include "node/probe/device.h"
#include "node/probe/participant.h"

namespace muster::probe {

/// One device for each of --ranks-per-node. Throws Failure.
std::unique_ptr<Platform> open_cpu(Participant& node);

}  // namespace muster::probe
