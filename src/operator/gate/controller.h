#pragma once

#include "base/units.h"

namespace muster::kube {
class Manager;
}

namespace muster::gate {

/// Adds the controller that gate_contract.h describes. Gangs are decided one at a time against one
/// account of the cluster, and one that waits holds nothing, so no two can deadlock.
void add_gang_gate(kube::Manager& manager, Duration bind_timeout);

}  // namespace muster::gate
