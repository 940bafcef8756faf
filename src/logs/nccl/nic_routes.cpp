#include "logs/nccl/nic_routes.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/hostlist.h"

namespace muster {

void NicRoutes::read_nccl_info(std::string_view text) {
  static const RE2 prefix(R"(([\w.-]{1,255}):\d+:\d+ \[\d+\] NCCL INFO (.*))", RE2::Latin1);
  static const RE2 route(R"(: \d+\[(\d{1,2})\] -> \d+\[\w+\] \[send\] via NET/[^/]+/(\d{1,2})\b)",
                         RE2::Latin1);
  static const RE2 listed(R"(\[(\d{1,2})\]([\w.-]{1,40}):)", RE2::Latin1);
  std::string name;
  re2::StringPiece rest;
  if (!contains(text, "NET/") || !RE2::PartialMatch(text, prefix, &name, &rest) || hosts_.size() > kMaxHosts)
    return;
  std::string word;
  int nic = 0;
  if (int gpu = 0; RE2::PartialMatch(rest, route, &gpu, &nic)) {
    hosts_[name].rails[gpu].insert(nic);
  } else if (contains(rest, " : Using [")) {
    while (RE2::FindAndConsume(&rest, listed, &nic, &word)) hosts_[name].nics[nic] = word;
  }
}

std::string NicRoutes::Host::name_of(int nic) const {
  return nics.contains(nic) ? nics.at(nic) : fmt::format("NIC {}", nic);
}

void NicRoutes::add(std::string_view host, std::string_view nic) {
  if (host.empty() || nic.empty() || hosts_.size() > kMaxHosts) return;
  if (auto& named = hosts_[std::string(host)].named; named.size() < kMaxNics) named.emplace(nic);
}

Strings NicRoutes::Host::nics_used() const {
  std::set<std::string> used = named;
  for (const auto& [rail, own] : rails) {
    for (const int nic : own) used.insert(name_of(nic));
  }
  Strings sorted(used.begin(), used.end());
  std::ranges::sort(sorted, natural_less);
  return sorted;
}

void NicRoutes::report_nics(Observation& observation) const {
  std::map<Strings, Strings> hosts_by_nics;
  for (const auto& [name, host] : hosts_) {
    // NCCL names the NICs once in a process, so one that was kept has told them in an earlier job.
    if (!host.nics.empty() || !host.named.empty()) hosts_by_nics[host.nics_used()].push_back(name);
  }
  hosts_by_nics.erase(Strings());
  for (const auto& [nics, hosts] : hosts_by_nics)
    observation.facts["nics." + compress_hostlist(hosts)] = join(nics, ", ");
}

void NicRoutes::report_rails(Observation& observation, Complaints& complaints) const {
  size_t most = 0;
  for (const auto& [name, host] : hosts_) most = std::max(most, host.nics_used().size());
  for (const auto& [name, host] : hosts_) {
    Strings routes;
    for (const auto& [rail, nics] : host.rails) {
      for (const int nic : nics) routes.push_back(fmt::format("rail{} {}", rail, host.name_of(nic)));
    }
    if (routes.empty()) continue;
    const std::string& fact = observation.facts["rails." + name] = join(routes, ", ");
    if (host.nics_used().size() < most && observation.complete) {
      complaints.add_fault(
          FailureClass::kNetwork, {.host = name},
          fmt::format("its rails went through {}, and a peer's through {}; is a port down? {}",
                      count_of(host.nics_used().size(), "NIC"), most, fact));
    }
  }
}

}  // namespace muster
