#pragma once

#include <string>
#include <vector>

#include "base/error.h"
#include "features/placement/read/reading.h"

// What the readers of workloads share.

namespace muster::placement {

/// "source:line: cause"
InvalidInput fault_at(const ReadContext& reading, const Doc& where, const std::string& cause);
/// A member that counts pods or replicas, from `least` to kMostPods. Throws InvalidInput.
int64_t count_in(const ReadContext& reading, const Doc& parent, const char* key, int64_t otherwise,
                 int64_t least = 0);
/// Throws InvalidInput if there are too many.
void check_pod_count(int64_t count);
/// The manifest's namespace, or else the reading's.
std::string namespace_for(const Doc& object, const ReadContext& reading);
/// The running pods of that namespace that have neither ended nor been deleted.
std::vector<const Doc*> live_pods(const ReadContext& reading, const std::string& ns);

/// Turns required pod affinities among the workload's own pods into constraints. Its pods have their ranks.
void constrain_by_affinity(GangSpec& workload);
/// The level of the workload's topology that has the label `key`, or else one named after the label.
TopologyLevel level_of_key(const GangSpec& workload, const std::string& key);

GangSpec read_clique_set(const Doc& object, const ReadContext& reading);

}  // namespace muster::placement
