#pragma once

#include <functional>
#include <vector>

#include "features/placement/cluster_state.h"
#include "features/placement/topology.h"
#include "operator/gate/gang.h"

// Each of these changes a gang's status and nothing else. The status is stored before it is acted on, so a
// new operator finishes what a dead one began.

namespace muster::gate {

/// What decisions depend on. The functions are called only when there is something to place.
struct GateInputs {
  Time now;
  /// How long released pods have to bind.
  Duration bind_timeout{};
  /// With every bound pod and every reservation on it.
  std::function<const placement::ClusterState&()> site;
  std::function<const std::vector<placement::Topology>&()> topologies;
};

/// For a gang with waiting pods and no release under way: it becomes Waiting, Invalid, Refused, or Releasing
/// with a node for each.
void admit(GangResource& gang, const GateInputs& world);

/// For one that is Releasing. It becomes Placed once all are bound, and Withdrawn if some cannot be. One
/// whose release never began goes back to Waiting, to be placed by how things stand now.
void follow_release(GangResource& gang, const GateInputs& world);
/// The nodes did not take their pods, or the server refused a pod's change.
void withdraw(GangResource& gang, const std::string& reason, const std::string& message, Time now);
/// Whether a pod of the latest release has gone without having been bound.
bool has_lost_a_pod(const GangResource& gang);

/// For one with no waiting pods and no release under way.
void settle(GangResource& gang, Time now);

}  // namespace muster::gate
