#include "logs/nccl/rail_routes.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

namespace muster {

void RailRoutes::read(std::string_view text) {
  constexpr size_t kMaxHosts = 4096;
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

std::string RailRoutes::Host::name_of(int nic) const {
  return nics.contains(nic) ? nics.at(nic) : fmt::format("NIC {}", nic);
}

size_t RailRoutes::Host::nics_used() const {
  std::set<int> used;
  for (const auto& [rail, own] : rails) used.insert(own.begin(), own.end());
  return used.size();
}

void RailRoutes::report(Observation& observation, Complaints& complaints) const {
  size_t most = 0;
  for (const auto& [name, host] : hosts_) most = std::max(most, host.nics_used());
  for (const auto& [name, host] : hosts_) {
    Strings routes;
    for (const auto& [rail, nics] : host.rails) {
      for (const int nic : nics) routes.push_back(fmt::format("rail{} {}", rail, host.name_of(nic)));
    }
    if (routes.empty()) continue;
    const std::string& fact = observation.facts["rails." + name] = join(routes, ", ");
    if (host.nics_used() < most && observation.complete) {
      complaints.add_fault(
          FailureClass::kNetwork, {.host = name},
          fmt::format("its rails went through {}, and a peer's through {}; is a port down? {}",
                      count_of(host.nics_used(), "NIC"), most, fact));
    }
  }
}

}  // namespace muster
