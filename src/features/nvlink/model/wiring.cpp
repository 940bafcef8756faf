#include "features/nvlink/model/wiring.h"

#include <fmt/core.h>

#include <algorithm>

#include "features/nvlink/model/members.h"

namespace muster::nvlink {

int ports_per_switch(const NvlinkDomain& domain) {
  return static_cast<int>(domain.gpus.size()) * domain.links_per_switch;
}

SwitchPort port_at(const NvlinkDomain& domain, int switch_id, int number) {
  const auto gpu = static_cast<size_t>(number / domain.links_per_switch);
  const int link = switch_id * domain.links_per_switch + number % domain.links_per_switch;
  return {switch_id, number, gpu, link, !std::ranges::binary_search(domain.gpus.at(gpu).down_links, link)};
}

std::vector<SwitchPort> ports_of(const NvlinkDomain& domain) {
  const int count = ports_per_switch(domain);
  std::vector<SwitchPort> ports;
  ports.reserve(static_cast<size_t>(count) * domain.switches);
  for (int switch_id = 0; switch_id < domain.switches; ++switch_id) {
    for (int number = 0; number < count; ++number) ports.push_back(port_at(domain, switch_id, number));
  }
  return ports;
}

int ports_up(const NvlinkDomain& domain, int switch_id) {
  int up = ports_per_switch(domain);
  for (const DomainGpu& gpu : domain.gpus) {
    for (const int link : gpu.down_links) up -= link / domain.links_per_switch == switch_id ? 1 : 0;
  }
  return up;
}

std::string switch_tray(const NvlinkDomain& domain, int switch_id) {
  constexpr int kChipsPerTray = 2;
  return fmt::format("{}-switch{}", domain.name, switch_id / kChipsPerTray + 1);
}

void judge_links(DomainGpu& gpu) {
  const size_t down = gpu.down_links.size();
  if (down == 0) {
    gpu.health = Health::kHealthy;
    gpu.problem.clear();
  } else if (gpu.active_links() == 0) {
    gpu.health = Health::kNoNvlink;
    gpu.problem = fmt::format("all of its {} are down", count_of(down, "NVLink"));
  } else {
    gpu.health = Health::kDegraded;
    gpu.problem =
        fmt::format("{} of {} NVLinks {} down ({} {})", down, gpu.links.value_or(0), down == 1 ? "is" : "are",
                    down == 1 ? "link" : "links", format_numbers(gpu.down_links));
  }
}

bool set_link(DomainGpu& gpu, int link, bool up) {
  const auto place = std::ranges::lower_bound(gpu.down_links, link);
  const bool was_up = place == gpu.down_links.end() || *place != link;
  if (up == was_up) return false;
  if (up) {
    gpu.down_links.erase(place);
  } else {
    gpu.down_links.insert(place, link);
  }
  judge_links(gpu);
  return true;
}

}  // namespace muster::nvlink
