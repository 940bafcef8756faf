#pragma once

#include <functional>
#include <string>
#include <vector>

#include "features/placement/read/reading.h"

namespace muster::placement {

/// Pod objects on their way to a workload.
struct PodGang {
  /// In the order of `workload.pods`.
  std::vector<Doc> pods;
  GangSpec workload;

  /// Adds a kind with one group for each name that `name_of` gives; a pod for which it is empty is in none.
  /// Returns the groups.
  std::vector<GroupId> group_by(const std::string& kind,
                                const std::function<std::string(size_t pod)>& name_of);
  /// False, with a warning, if pods are missing whose places are not known, and so neither are the others'.
  /// Throws InvalidInput instead if pods are to be placed by their ranks.
  bool knows_ranks(const ReadContext& reading);
  std::string annotation(size_t pod, std::string_view key) const {
    return pods[pod]["metadata"]["annotations"][key].text();
  }
};

/// Adds what the pods ask of other schedulers, by node label: JobSet's and LeaderWorkerSet's
/// exclusive-topology, Kueue's and KAI's annotations, and a native PodGroup among `companions`. Throws
/// InvalidInput.
void add_foreign_constraints(PodGang& gang, const ReadContext& reading, const std::vector<Doc>& companions);

}  // namespace muster::placement
