#pragma once

#include "backends/kubernetes/run_scope.h"
#include "clients/kube/informer.h"

namespace muster::kubernetes {

/// Deletes a run's batch Jobs and pods, and its ComputeDomains once those are gone. Pods on nodes that are
/// not ready are deleted by force. Returns the nodes of the pods that the server still has, so call it until
/// there are none. Throws ApiError.
Strings clear_away(const kube::Client& client, const RunScope& site, const kube::Informer& nodes);

}  // namespace muster::kubernetes
