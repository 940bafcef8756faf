#pragma once

#include "clients/nvsentinel/connector.h"

namespace muster::handoff {

struct HandoffSettings {
  /// The most nodes that may be held at once, as a share of the cluster.
  double percent = 10;
  /// The namespaces whose Certifications convict and clear nodes; empty for all.
  Strings namespaces;
  bool label = false;
  bool taint = false;
  /// With no address, no HealthEvent is sent.
  nvsentinel::Connector connector;
};

}  // namespace muster::handoff
