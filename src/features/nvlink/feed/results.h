#pragma once

#include <vector>

#include "features/nvlink/model/requests.h"
#include "run/engine/run.h"

// What a run tells the partition controller, for its metrics.

namespace muster::nvlink {

/// What the collective sweeps that ended after `since` would have sent over NVLink: each GPU's share, by the
/// bus-bandwidth formula. A job that spans cliques goes over the network, and counts for nothing.
std::vector<HostTraffic> traffic_of(const Run& run, Time since);

std::vector<HostVerdict> verdicts_of(const Run& run);

}  // namespace muster::nvlink
