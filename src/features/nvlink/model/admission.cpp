#include "features/nvlink/model/admission.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "base/error.h"
#include "base/hostlist.h"
#include "features/nvlink/model/reading.h"

namespace muster::nvlink {
namespace {

/// Empty if the host can be in a clique.
std::string why_outside(const Host& host, bool healthy_only) {
  const auto cut_off = [](const DomainGpu& gpu) { return gpu.health == Health::kNoNvlink; };
  if (host.gpus.empty()) return "has not been read: " + host.unread;
  if (host.awaits_reset()) return "has a GPU that has changed partition, and waits for a reset";
  if (!host.disagreement.empty()) return "has GPUs in different cliques: " + host.disagreement;
  if (std::ranges::any_of(host.gpus, cut_off)) return "has a GPU that is cut off: " + host.faults();
  if (host.clique.empty() && !host.alone) return "is in no partition";
  if (healthy_only && !host.unread.empty()) return "cannot be read: " + host.unread;
  return healthy_only && !host.faults().empty() ? "has a degraded GPU: " + host.faults() : "";
}

std::string size_words(size_t nodes, int gpus) {
  return fmt::format("{} on {}", count_of(gpus, "GPU"), count_of(nodes, "node"));
}

void require_all_tried(const CliqueMap& map) {
  Strings waiting;
  for (const LoneHost& host : map.unread) {
    if (host.problem == kNotReadYet) waiting.push_back(host.name);
  }
  if (!waiting.empty())
    throw CouldNotTest("the partition controller has yet to read " + compress_hostlist(waiting));
}

}  // namespace

CliqueMap map_cliques(const std::vector<Host>& hosts, bool healthy_only) {
  CliqueMap map;
  std::map<std::string, size_t> positions;
  for (const Host& host : hosts) {
    if (host.gpus.empty()) map.unread.push_back({host.name, host.unread});
    if (std::string why = why_outside(host, healthy_only); !why.empty()) {
      map.outside.emplace_back(host.name, std::move(why));
      continue;
    }
    const std::string& name = host.alone ? host.name : host.clique;
    const auto [entry, is_new] = positions.emplace(name, map.cliques.size());
    if (is_new) map.cliques.push_back({.name = name});
    map.cliques[entry->second].hosts.push_back(host.name);
    map.cliques[entry->second].gpus += static_cast<int>(host.gpus.size());
  }
  std::ranges::stable_sort(map.cliques, std::greater(), &HostClique::gpus);
  return map;
}

CliqueMap restrict_to(const CliqueMap& map, const Strings& allowed) {
  const std::set<std::string> names(allowed.begin(), allowed.end());
  CliqueMap smaller;
  for (HostClique clique : map.cliques) {
    const size_t before = clique.hosts.size();
    std::erase_if(clique.hosts, [&](const std::string& host) { return !names.contains(host); });
    clique.gpus = static_cast<int>(clique.gpus * clique.hosts.size() / before);
    if (!clique.hosts.empty()) smaller.cliques.push_back(std::move(clique));
  }
  for (const auto& host : map.outside) {
    if (names.contains(host.first)) smaller.outside.push_back(host);
  }
  for (const LoneHost& host : map.unread) {
    if (names.contains(host.name)) smaller.unread.push_back(host);
  }
  std::ranges::stable_sort(smaller.cliques, std::greater(), &HostClique::gpus);
  return smaller;
}

Admission admit_demand(const CliqueMap& map, Demand demand) {
  Admission admission;
  for (const HostClique& clique : map.cliques) {
    if (std::ssize(clique.hosts) >= demand.nodes && clique.gpus >= demand.gpus)
      admission.cliques.push_back(clique);
  }
  admission.admitted = !admission.cliques.empty();
  if (admission.admitted) {
    admission.message = fmt::format("{} can hold it", count_of(admission.cliques.size(), "clique"));
    return admission;
  }
  require_all_tried(map);
  const std::string wanted = demand.gpus == 0    ? count_of(demand.nodes, "node")
                             : demand.nodes <= 1 ? count_of(demand.gpus, "GPU")
                                                 : size_words(demand.nodes, demand.gpus);
  admission.message = fmt::format("it needs {} in one NVLink clique, and ", wanted);
  if (map.cliques.empty()) {
    admission.message += "there is no clique";
  } else {
    const HostClique& largest = map.cliques[0];
    admission.message +=
        fmt::format("the largest has {} ({})", size_words(largest.hosts.size(), largest.gpus),
                    compress_hostlist(largest.hosts));
  }
  if (!map.outside.empty())
    admission.message += fmt::format("; {} {}", map.outside[0].first, map.outside[0].second);
  if (map.outside.size() > 1)
    admission.message += fmt::format(", and {} more in no clique", count_of(map.outside.size() - 1, "node"));
  return admission;
}

Admission admit_nodes(const CliqueMap& map, const Strings& nodes) {
  constexpr size_t kMostReasons = 6;
  const CliqueMap used = restrict_to(map, nodes);
  std::set<std::string> unknown(nodes.begin(), nodes.end());
  Strings reasons;
  for (const auto& [host, why] : used.outside) {
    reasons.push_back(fmt::format("{} {}", host, why));
    unknown.erase(host);
  }
  for (const HostClique& clique : used.cliques) {
    const std::string hosts = compress_hostlist(clique.hosts);
    reasons.push_back(hosts == clique.name ? hosts + " has NVLink to no other node"
                                           : fmt::format("{} in clique {}", hosts, clique.name));
    for (const std::string& host : clique.hosts) unknown.erase(host);
  }
  if (used.cliques.size() == 1 && used.outside.empty() && unknown.empty())
    return {true, reasons[0], used.cliques};
  if (!used.unread.empty() && used.unread.size() == used.outside.size() && used.cliques.size() <= 1 &&
      unknown.empty())
    throw CouldNotTest("the clique of {} is not known: {}", used.unread[0].name, used.unread[0].problem);
  if (!unknown.empty()) {
    reasons.insert(reasons.begin(), "the partition controller does not know " +
                                        compress_hostlist({unknown.begin(), unknown.end()}));
  }
  if (reasons.size() > kMostReasons) {
    reasons[kMostReasons - 1] = fmt::format("and {} more", reasons.size() - kMostReasons + 1);
    reasons.resize(kMostReasons);
  }
  return {.message = "its nodes are not in one NVLink clique: " + join(reasons, "; ")};
}

std::string clique_table(const CliqueMap& map) {
  require_all_tried(map);
  std::string text = "muster-cliques 1\n";
  for (const HostClique& clique : map.cliques) {
    text += fmt::format("clique {} {} {} {} {} \n", clique.name, clique.hosts.size(), clique.gpus,
                        compress_hostlist(clique.hosts), join(clique.hosts, " "));
  }
  for (const auto& [host, why] : map.outside) text += fmt::format("outside {} {}\n", host, printable(why));
  return text;
}

}  // namespace muster::nvlink
