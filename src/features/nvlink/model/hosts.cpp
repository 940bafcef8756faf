#include "features/nvlink/model/hosts.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "features/nvlink/model/members.h"
#include "model/cluster/topology/cliques.h"

namespace muster::nvlink {
namespace {

/// Real GPUs of one host may even name different domains.
struct Belonging {
  std::string uuid;
  int clique = 0;

  auto operator<=>(const Belonging&) const = default;
};

void settle_clique(Host& host, const std::map<Belonging, std::vector<DomainGpu>>& parts) {
  const Belonging& first = parts.begin()->first;
  if (parts.size() == 1) {
    host.clique = topology::clique_name(first.uuid, first.clique);
    return;
  }
  const bool one_domain = first.uuid == parts.rbegin()->first.uuid;
  Strings words;
  for (const auto& [belonging, gpus] : parts) {
    words.push_back(
        fmt::format("{} in clique {}{}", members_where(gpus, [](const DomainGpu&) { return true; })[0],
                    one_domain || belonging.uuid.empty() ? "" : belonging.uuid + ".", belonging.clique));
  }
  std::ranges::sort(words, natural_less);
  host.disagreement = join(words, ", ");
}

}  // namespace

std::string Host::faults() const {
  Strings words;
  for (const DomainGpu& gpu : gpus) {
    if (gpu.is_faulty()) words.push_back(fmt::format("gpu{}: {}", gpu.index, gpu.problem));
  }
  return join(words, "; ");
}

bool Host::awaits_reset() const { return std::ranges::any_of(gpus, &DomainGpu::reset_pending); }

std::vector<Host> hosts_of(const Snapshot& snapshot) {
  std::map<std::string, std::map<Belonging, std::vector<DomainGpu>>> parts_by_host;
  for (const NvlinkDomain& domain : snapshot.domains) {
    for (const DomainGpu& gpu : domain.gpus)
      parts_by_host[gpu.host][{domain.uuid, gpu.clique}].push_back(gpu);
  }
  std::vector<Host> hosts;
  for (const auto& [name, parts] : parts_by_host) {
    Host host{.name = name, .alone = parts.rbegin()->first.uuid.empty()};
    settle_clique(host, parts);
    for (const auto& [belonging, gpus] : parts) host.gpus.insert(host.gpus.end(), gpus.begin(), gpus.end());
    std::ranges::sort(host.gpus, {}, &DomainGpu::index);
    if (std::ranges::all_of(host.gpus, [](const DomainGpu& gpu) { return gpu.health == Health::kUnknown; }))
      host.unread = host.gpus[0].problem;
    hosts.push_back(std::move(host));
  }
  for (const LoneHost& lone : snapshot.lone_hosts)
    hosts.push_back({.name = lone.name, .unread = lone.problem});
  std::ranges::sort(hosts, natural_less, &Host::name);
  return hosts;
}

}  // namespace muster::nvlink
