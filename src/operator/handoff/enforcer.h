#pragma once

#include "clients/kube/manager.h"
#include "operator/handoff/settings.h"

namespace muster::handoff {

/// Adds the controller that brings labels, taints, failed-nodes lists and NVSentinel in line with the ledger,
/// and its metrics. It releases a node that is gone or whose label or taint someone has taken off, and a hold
/// that lived only in the lists of Certifications that are gone.
void add_enforcer(kube::Manager& manager, const HandoffSettings& settings);

}  // namespace muster::handoff
