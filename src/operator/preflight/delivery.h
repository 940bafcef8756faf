#pragma once

#include "clients/kube/manager.h"
#include "clients/nvsentinel/connector.h"
#include "operator/preflight/injection.h"

namespace muster::preflight {

struct DeliverySettings {
  InjectionSettings injection;
  /// How long a pod waits for the probe's image before it starts unchecked.
  Duration pull_patience = std::chrono::minutes(2);
  /// With no address, NVSentinel is told nothing.
  nvsentinel::Connector connector;
};

/// Adds preflight's controllers, and returns its mutation, which is good for as long as `manager`.
webhook::Mutation add_delivery(kube::Manager& manager, const DeliverySettings& settings);

}  // namespace muster::preflight
