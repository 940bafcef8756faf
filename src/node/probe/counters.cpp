#include "node/probe/counters.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <filesystem>

#include "base/fd.h"
#include "base/files.h"
#include "base/process.h"
#include "node/probe/paths/interfaces.h"
#include "node/probe/place.h"
#include "node/probe/records.h"

namespace muster::probe {
namespace {

namespace fs = std::filesystem;

constexpr auto kPortCounters = std::to_array<std::string_view>(
    {"counters/symbol_error", "counters/link_downed", "counters/link_error_recovery",
     "counters/port_rcv_errors", "counters/port_xmit_discards", "counters/local_link_integrity_errors",
     "hw_counters/local_ack_timeout_err", "hw_counters/packet_seq_err", "hw_counters/req_cqe_error"});

void add_xid(std::string_view line, const GpuNames& gpus, Counters& counters) {
  constexpr std::string_view kLead = "NVRM: Xid (";
  const size_t lead = line.find(kLead);
  const size_t close = line.find("): ", lead);
  if (close == std::string_view::npos) return;
  std::string address = to_lower(line.substr(lead + kLead.size(), close - lead - kLead.size()));
  if (address.starts_with("pci:")) address.erase(0, 4);
  const std::string_view rest = line.substr(close + 3);
  const auto code = parse_int(rest.substr(0, rest.find_first_of(", ")));
  if (!code || address.find_first_not_of("0123456789abcdef:.") != std::string::npos) return;
  ++counters[{gpus.contains(address) ? gpus.at(address) : "gpu@" + address, fmt::format("xid{}", *code)}];
  ++counters[{"kernel", "xids"}];
}

}  // namespace

void add_infiniband_counters(const std::string& folder, Counters& counters) {
  std::error_code absent;
  for (const auto& adapter : fs::directory_iterator(folder, absent)) {
    for (const auto& port : fs::directory_iterator(adapter.path() / "ports", absent)) {
      for (const std::string_view name : kPortCounters) {
        const auto value = parse_int(read_kernel_file(port.path() / name));
        if (value) counters[{adapter.path().filename(), fs::path(name).filename()}] += *value;
      }
    }
  }
}

void add_interface_counters(const std::string& folder, std::string_view interfaces, Counters& counters) {
  for (const std::string_view name : split(interfaces, ',')) {
    const auto value = parse_int(read_kernel_file(fs::path(folder) / name / "carrier_down_count"));
    if (value) counters[{std::string(name), "link_downed"}] = *value;
    const auto corrupt = parse_int(read_kernel_file(fs::path(folder) / name / "statistics/rx_crc_errors"));
    if (corrupt) counters[{std::string(name), "rx_crc_errors"}] = *corrupt;
  }
}

void add_xid_counters(const std::string& log, const GpuNames& gpus, Counters& counters) {
  const Fd file(open(log.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (!file) return;
  counters[{"kernel", "xids"}] = 0;
  std::string text;
  std::array<char, 8192> record{};
  // EPIPE only says that older records were overwritten meanwhile.
  for (ssize_t got = 0;
       (got = read(file.get(), record.data(), record.size())) > 0 || (got < 0 && errno == EPIPE);) {
    if (got > 0) text.append(record.data(), got);
  }
  for (const std::string_view line : split(text, '\n')) add_xid(line, gpus, counters);
}

void print_counters() {
  const Place place = find_place();
  Counters counters;
  add_xid_counters("/dev/kmsg", add_gpu_counters(counters), counters);
  add_infiniband_counters("/sys/class/infiniband", counters);
  Strings interfaces = comma_list(variable("GLOO_SOCKET_IFNAME"));
  for (const Interface& one : list_interfaces()) {
    if (!rdma_device_of("/sys", one.name).empty()) interfaces.push_back(one.name);
  }
  add_interface_counters("/sys/class/net", join(interfaces, ","), counters);
  for (const auto& [key, value] : counters) {
    print_line(fmt::format("# muster counter node={} host={} device={} name={} value={}", place.node,
                           one_line(place.name), key.first, key.second, value));
  }
}

}  // namespace muster::probe
