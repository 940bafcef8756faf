#include "node/probe/paths/interfaces.h"

#include <fmt/core.h>
#include <ifaddrs.h>
#include <linux/if_link.h>
#include <net/if.h>
#include <net/if_arp.h>
#include <netinet/in.h>

#include <algorithm>
#include <map>
#include <memory>
#include <set>

#include "base/files.h"
#include "base/process.h"
#include "node/probe/place.h"
#include "node/probe/records.h"

namespace muster::probe {
namespace {

int64_t interface_number(const std::string& name, const char* file) {
  return parse_int(read_kernel_file(std::filesystem::path("/sys/class/net") / name / file)).value_or(0);
}

/// Those with a gateway in the main table.
std::set<std::string> routed_interfaces() {
  std::set<std::string> routed;
  const std::string table = read_kernel_file("/proc/net/route");
  for (const std::string_view line : split(table, '\n')) {
    const std::vector<std::string_view> words = split_words(line);
    if (words.size() > 2 && words[2] != "00000000") routed.emplace(words[0]);
  }
  return routed;
}

}  // namespace

std::vector<Interface> list_interfaces() {
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) return {};
  const std::unique_ptr<ifaddrs, decltype(&freeifaddrs)> owner(first, freeifaddrs);
  std::vector<Interface> interfaces;
  std::map<std::string, uint32_t> dropped;
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
    if (entry->ifa_addr == nullptr || (entry->ifa_flags & (IFF_UP | IFF_LOOPBACK)) != IFF_UP) continue;
    if (const auto* counts = static_cast<const rtnl_link_stats*>(entry->ifa_data);
        counts != nullptr && entry->ifa_addr->sa_family == AF_PACKET)
      dropped[entry->ifa_name] = counts->rx_dropped + counts->rx_missed_errors;
    if (entry->ifa_addr->sa_family != AF_INET ||
        std::ranges::count(interfaces, entry->ifa_name, &Interface::name) > 0)
      continue;
    interfaces.push_back(
        {entry->ifa_name, ntohl(reinterpret_cast<const sockaddr_in*>(entry->ifa_addr)->sin_addr.s_addr),
         static_cast<int>(std::max<int64_t>(0, interface_number(entry->ifa_name, "speed")))});
  }
  for (Interface& interface : interfaces) interface.dropped = dropped[interface.name];
  return interfaces;
}

std::string rdma_device_of(const std::filesystem::path& sys, const std::string& interface) {
  std::error_code absent;
  const std::filesystem::directory_iterator devices(sys / "class/net" / interface / "device/infiniband",
                                                    absent);
  return devices == end(devices) ? "" : devices->path().filename().string();
}

void print_interfaces() {
  const Strings gloo = comma_list(variable("GLOO_SOCKET_IFNAME"));
  const std::set<std::string> routed = routed_interfaces();
  for (const Interface& one : list_interfaces()) {
    const std::string rdma = rdma_device_of("/sys", one.name);
    std::error_code absent;
    const std::string pci =
        std::filesystem::read_symlink("/sys/class/net/" + one.name + "/device", absent).filename();
    // IP over InfiniBand shows no hops.
    if (interface_number(one.name, "type") == ARPHRD_INFINIBAND) continue;
    print_line(
        one_line(fmt::format("# muster nic address={} mbps={} rdma={} pci={} routed={:d} gloo={:d} name={}",
                             format_ipv4(one.address), one.megabits, rdma, contains(pci, ":") ? pci : "",
                             routed.contains(one.name), contains(gloo, one.name), one.name)));
  }
}

}  // namespace muster::probe
