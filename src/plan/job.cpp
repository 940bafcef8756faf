#include "plan/job.h"

#include <algorithm>

namespace muster {

const std::string* node_at(const Trial& trial, const Site& site) {
  if (trial.nodes.size() == 1) return trial.nodes.data();
  // The name comes first, since a launcher may rank the hosts in an order of its own.
  if (const auto named = std::ranges::find(trial.nodes, site.host); named != trial.nodes.end())
    return &*named;
  const auto short_name = [](std::string_view name) { return name.substr(0, name.find('.')); };
  const auto same_host = [&](const std::string& node) { return short_name(node) == short_name(site.host); };
  if (std::ranges::count_if(trial.nodes, same_host) == 1)
    return &*std::ranges::find_if(trial.nodes, same_host);
  const bool placed = site.node && *site.node >= 0 && *site.node < std::ssize(trial.nodes);
  return placed ? &trial.nodes[*site.node] : nullptr;
}

}  // namespace muster
