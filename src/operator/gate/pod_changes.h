#pragma once

#include <string>

#include "clients/kube/client.h"
#include "features/placement/cluster_state.h"
#include "operator/gate/gang.h"

// Both act on the pods of a gang's latest release, may be repeated, leave a newer pod of the same name alone,
// and throw ApiError.

namespace muster::gate {

/// Gives each pod that is still gated a selector for its node, and lifts its gate in the same write. Returns
/// why a pod cannot be released at all, or nothing.
std::string release_pods(const kube::Client& client, const GangResource& gang,
                         const placement::ClusterState& site);

/// A gate cannot be put back, so the pods are deleted, as by a preemption. Returns whether any was still
/// live.
bool delete_withdrawn_pods(const kube::Client& client, const GangResource& gang);

}  // namespace muster::gate
