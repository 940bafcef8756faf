#pragma once

#include <vector>

#include "model/catalog/fabric.h"
#include "run/plan/workflow_spec.h"

namespace muster {

/// Sets `cohort.resources` from its options, to no more than its nodes advertise, and leaves out what is
/// zero. `usual_nics` is what its architecture has, or 0. A node that advertises less than the others are
/// asked for would hold its group up for ever, so it moves from the cohort to `excluded`. Throws
/// InvalidInput.
void request_resources(const std::vector<const Node*>& nodes, const Fabric& fabric, int usual_nics,
                       Cohort& cohort, Conclusion& excluded);

/// Whether its pods have any use for a NIC.
bool uses_network_devices(const Cohort& cohort);

}  // namespace muster
