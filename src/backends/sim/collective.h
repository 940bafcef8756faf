#pragma once

#include "backends/sim/request.h"

// What a collective gets out of sound links. It follows from packets, windows and waiting, and takes nothing
// from the diagnosis's priors.

namespace muster::sim {

struct Wiring {
  size_t nodes = 2;
  /// Switch tiers that its longest step climbs above the leaves.
  size_t tiers = 0;
  /// In each node, and what each sends in GB/s.
  int nics = 1;
  double nic_gbps = 0;
};

/// The bus bandwidth that the network allows. What lies inside the nodes may allow less.
double network_bus_bandwidth(const Wiring& wiring, const JobRequest& request);

}  // namespace muster::sim
