#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "base/error.h"
#include "features/nvlink/model/edits.h"
#include "features/nvlink/model/lookup.h"
#include "features/nvlink/model/members.h"
#include "features/nvlink/model/wiring.h"

namespace muster::nvlink {
namespace {

/// The given numbers, which must be below `count`, or all of those.
std::vector<int> numbers_below(int count, std::vector<int> given, std::string_view noun) {
  if (given.empty()) {
    given.resize(count);
    std::iota(given.begin(), given.end(), 0);
  }
  std::ranges::sort(given);
  given.erase(std::unique(given.begin(), given.end()), given.end());
  for (const int number : given) {
    if (number >= 0 && number < count) continue;
    throw Refusal(Code::kUnknownResource,
                  fmt::format("there is no {} {}; they run from 0 to {}", noun, number, count - 1));
  }
  return given;
}

/// Traffic is spread evenly over the links that are up.
void carry(NvlinkDomain& domain, DomainGpu& gpu, const HostTraffic& traffic) {
  if (gpu.active_links() == 0) return;
  const uint64_t share = traffic.bytes / gpu.active_links();
  for (int link = 0; link < gpu.links; ++link) {
    if (!std::ranges::binary_search(gpu.down_links, link))
      domain.switch_bytes.at(link / domain.links_per_switch) += share;
  }
  gpu.received_bytes = gpu.sent_bytes = gpu.sent_bytes.value_or(0) + traffic.bytes;
  gpu.busy_seconds = gpu.busy_seconds.value_or(0) + traffic.busy_seconds;
}

}  // namespace

Effect set_links(Snapshot& snapshot, const LinkEdit& edit) {
  if (edit.members.empty() != edit.switch_id.has_value()) throw InvalidInput("give either GPUs or a switch");
  const GpuSelection selection{.members = edit.members};
  NvlinkDomain& domain = changeable_domain(snapshot, edit.domain, selection);
  bool changed = false;
  std::string what;
  if (edit.switch_id) {
    numbers_below(domain.switches, {*edit.switch_id}, "switch");
    const std::vector<int> numbers = numbers_below(ports_per_switch(domain), edit.numbers, "port");
    for (const int number : numbers) {
      const SwitchPort port = port_at(domain, *edit.switch_id, number);
      changed |= set_link(domain.gpus[port.gpu], port.link, edit.up);
    }
    what = fmt::format("port {} of switch {}", format_numbers(numbers), *edit.switch_id);
  } else {
    const std::vector<size_t> positions = select_gpus(domain, selection);
    const std::vector<int> links =
        numbers_below(domain.switches * domain.links_per_switch, edit.numbers, "link");
    for (const size_t i : positions) {
      for (const int link : links) changed |= set_link(domain.gpus[i], link, edit.up);
    }
    what = fmt::format("link {} of {}", format_numbers(links), gpu_words(domain, positions));
  }
  const char* state = edit.up ? "up" : "down";
  if (!changed) return {.description = fmt::format("already {}: {}", state, what)};
  return {{domain.name}, fmt::format("set {} {}", what, state)};
}

Effect reset_gpus(Snapshot& snapshot, const std::string& domain_name, const Strings& members) {
  const GpuSelection selection{.members = members};
  NvlinkDomain& domain = changeable_domain(snapshot, domain_name, selection);
  std::vector<size_t> positions = select_gpus(domain, selection);
  for (size_t i = 0; members.empty() && i < domain.gpus.size(); ++i) {
    if (domain.gpus[i].reset_pending) positions.push_back(i);
  }
  if (positions.empty()) return {.description = "no GPU waits for a reset"};
  for (const size_t i : positions) {
    domain.gpus[i].clique = domain.clique_of(domain.gpus[i].partition);
    domain.gpus[i].reset_pending = false;
  }
  return {{domain.name}, "reset " + gpu_words(domain, positions)};
}

Effect add_traffic(Snapshot& snapshot, const std::vector<HostTraffic>& traffic) {
  std::multimap<std::string_view, const HostTraffic*> by_host;
  for (const HostTraffic& entry : traffic) {
    if (!std::isfinite(entry.busy_seconds) || entry.busy_seconds < 0)
      throw InvalidInput("busy_seconds must be a number from 0 up");
    by_host.emplace(entry.host, &entry);
  }
  size_t counted = 0;
  for (NvlinkDomain& domain : snapshot.domains) {
    if (domain.is_observed()) continue;
    for (DomainGpu& gpu : domain.gpus) {
      const auto [first, last] = by_host.equal_range(gpu.host);
      for (auto entry = first; entry != last; ++entry) carry(domain, gpu, *entry->second);
      if (first != last) ++counted;
    }
  }
  return {.description = "counted the traffic of " + count_of(counted, "GPU")};
}

}  // namespace muster::nvlink
