#pragma once

#include <memory>

#include "probe/device.h"
#include "probe/node.h"

namespace muster::probe {

/// One device for each of --ranks-per-node. Throws Failure.
std::unique_ptr<Platform> open_cpu(Node& node);

}  // namespace muster::probe
