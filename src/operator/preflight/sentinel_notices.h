#pragma once

#include "clients/kube/manager.h"
#include "clients/nvsentinel/connector.h"

namespace muster::preflight {

/// What NVSentinel is told of a GroupMap's verdict: an event for each of the gang's nodes that was singled
/// out or left untested. It is a tenant's word, so none is fatal, advises anything or leads to quarantine.
std::vector<nvsentinel::HealthEvent> health_events_of(const Doc& group_map);

/// Sends them at least once, and notes that in the condition SentToNVSentinel.
void add_sentinel_notices(kube::Manager& manager, kube::Informer& group_maps,
                          const nvsentinel::Connector& connector);

}  // namespace muster::preflight
