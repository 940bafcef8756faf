#pragma once

#include "backends/sim/description.h"
#include "run/plan/job.h"

namespace muster::sim {

/// One run of the probe's test `paths`.
struct FlowJob {
  std::string output;
  Duration length{};
  /// The hosts' links that went down meanwhile.
  std::vector<CounterChange> counters;
};

/// The description has a cabling. `start` is counted from the simulation's start. Throws InvalidInput.
FlowJob run_flows(const ClusterDescription& description, const std::string& name, const Strings& orders,
                  Duration start);

}  // namespace muster::sim
