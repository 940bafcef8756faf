#include "run/plan/job.h"

#include <algorithm>

#include "model/cluster/topology/name_index.h"

namespace muster {

const std::string* node_at(const Trial& trial, const Site& site) {
  if (trial.nodes.size() == 1) return trial.nodes.data();
  // The name comes first, since a launcher may rank the hosts in an order of its own.
  if (const auto named = std::ranges::find(trial.nodes, site.host); named != trial.nodes.end())
    return &*named;
  if (!site.host.empty()) {
    topology::NameIndex names;
    for (const std::string& node : trial.nodes) names.add(node);
    if (const std::string* name = names.resolve(site.host)) return &*std::ranges::find(trial.nodes, *name);
  }
  const bool placed = site.node && *site.node >= 0 && *site.node < std::ssize(trial.nodes);
  return placed ? &trial.nodes[*site.node] : nullptr;
}

}  // namespace muster
