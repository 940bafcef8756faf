#include "features/nvlink/model/lookup.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/hostlist.h"
#include "features/nvlink/model/members.h"

namespace muster::nvlink {
namespace {

std::string domain_names(const Snapshot& snapshot) {
  const Strings names = each_of(snapshot.domains, &NvlinkDomain::name);
  return names.empty() ? "none" : compress_hostlist(names);
}

size_t holder_of(const Snapshot& snapshot, const std::string& what, const GpuFilter& is_it) {
  for (size_t i = 0; i < snapshot.domains.size(); ++i) {
    if (std::ranges::any_of(snapshot.domains[i].gpus, is_it)) return i;
  }
  throw Refusal(Code::kUnknownResource, "no domain has " + what);
}

[[noreturn]] void refuse_host(const NvlinkDomain& domain, const std::string& host) {
  std::set<std::string> hosts;
  for (const DomainGpu& gpu : domain.gpus) hosts.insert(gpu.host);
  throw Refusal(Code::kUnknownResource, fmt::format("domain {} has no host {}; it has {}", domain.name, host,
                                                    compress_hostlist({hosts.begin(), hosts.end()})));
}

}  // namespace

std::vector<const NvlinkDomain*> domains_named(const Snapshot& snapshot, const std::string& name) {
  std::vector<const NvlinkDomain*> domains;
  for (const NvlinkDomain& domain : snapshot.domains) {
    if (name.empty() || domain.name == name || domain.uuid == to_lower(name)) domains.push_back(&domain);
  }
  if (domains.empty() && !name.empty()) {
    throw Refusal(Code::kUnknownResource,
                  fmt::format("there is no domain '{}'; the domains are: {}", printable(name.substr(0, 200)),
                              domain_names(snapshot)));
  }
  return domains;
}

size_t find_domain(const Snapshot& snapshot, const std::string& name, const GpuSelection& gpus) {
  const std::vector<const NvlinkDomain*> domains = domains_named(snapshot, name);
  if (domains.size() == 1) return static_cast<size_t>(domains[0] - snapshot.domains.data());
  if (!gpus.members.empty()) {
    const std::string host = parse_members(gpus.members).at(0).host;
    return holder_of(snapshot, "a host " + host, [&](const DomainGpu& gpu) { return gpu.host == host; });
  }
  if (!gpus.uids.empty()) {
    return holder_of(snapshot, fmt::format("a GPU with the uid {}", gpus.uids[0]),
                     [&](const DomainGpu& gpu) { return gpu.uid == gpus.uids[0]; });
  }
  throw InvalidInput("say which domain is meant; the domains are: " + domain_names(snapshot));
}

NvlinkDomain& changeable_domain(Snapshot& snapshot, const std::string& name, const GpuSelection& gpus) {
  NvlinkDomain& domain = snapshot.domains[find_domain(snapshot, name, gpus)];
  if (domain.is_observed()) {
    throw Refusal(Code::kNotSupported,
                  fmt::format("domain {} is of real GPUs, which muster only reads", domain.name));
  }
  return domain;
}

std::vector<size_t> select_gpus(const NvlinkDomain& domain, const GpuSelection& selection) {
  const std::array given = {!selection.members.empty(), !selection.uids.empty(),
                            !selection.locations.empty()};
  if (std::ranges::count(given, true) > 1)
    throw InvalidInput("give GPUs in one way: as members, uids or locations");

  std::set<size_t> chosen;
  const auto choose = [&](const GpuFilter& wanted) {
    bool any = false;
    for (size_t i = 0; i < domain.gpus.size(); ++i) {
      if (!wanted(domain.gpus[i])) continue;
      chosen.insert(i);
      any = true;
    }
    return any;
  };
  const auto require = [&](const std::string& what, const GpuFilter& wanted) {
    if (!choose(wanted))
      throw Refusal(Code::kUnknownResource, fmt::format("domain {} has no GPU {}", domain.name, what));
  };
  for (const PartitionMember& member : parse_members(selection.members)) {
    const auto on_host = [&](const DomainGpu& gpu) { return gpu.host == member.host; };
    if (std::ranges::none_of(domain.gpus, on_host)) refuse_host(domain, member.host);
    if (member.gpus.empty()) choose(on_host);
    for (const int index : member.gpus) {
      require(fmt::format("{}:{}", member.host, index),
              [&](const DomainGpu& gpu) { return on_host(gpu) && gpu.index == index; });
    }
  }
  for (const uint64_t uid : selection.uids)
    require(fmt::format("with the uid {}", uid), [&](const DomainGpu& gpu) { return gpu.uid == uid; });
  for (const Location& place : selection.locations) {
    require(fmt::format("at slot_id {} and gpu_id {}, each counted from 1", place.slot, place.gpu),
            [&](const DomainGpu& gpu) { return gpu.slot == place.slot && gpu.index + 1 == place.gpu; });
  }
  return {chosen.begin(), chosen.end()};
}

std::string gpu_words(const NvlinkDomain& domain, const std::vector<size_t>& positions) {
  return abridge(members_where(domain.gpus, [&](const DomainGpu& gpu) {
    return std::ranges::binary_search(positions, static_cast<size_t>(&gpu - domain.gpus.data()));
  }));
}

}  // namespace muster::nvlink
