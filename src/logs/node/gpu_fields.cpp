#include <fmt/core.h>

#include <algorithm>

#include "logs/lines/scan.h"
#include "logs/node/gpu_snapshot.h"

namespace muster {
namespace {

// The three formats spell a name differently, but mostly with the same letters.
std::string letters_of(std::string_view path) {
  std::string letters = to_lower(path);
  std::erase_if(letters, [](char c) { return !scan::is_letter(c) && !scan::is_digit(c); });
  return letters;
}

struct SmiField {
  std::string name;
  /// Empty for N/A and its like.
  std::string_view value;

  bool is(std::initializer_list<std::string_view> names) const { return std::ranges::count(names, name) > 0; }
  bool ends(std::initializer_list<std::string_view> endings) const {
    return std::ranges::any_of(endings, [&](auto ending) { return name.ends_with(ending); });
  }
  bool yes() const { return value == "Yes" || value == "True" || value == "Active" || value == "1"; }
  std::optional<int64_t> number() const {
    std::string_view rest = value;
    return parse_int(scan::take_digits(rest).substr(0, 15));
  }
};

void add_once(Strings& list, std::string item) {
  constexpr size_t kMaxItems = 16;
  if (list.size() < kMaxItems && !contains(list, item)) list.push_back(std::move(item));
}

bool read_identity(GpuState& gpu, const SmiField& field) {
  if (field.is({"productname", "name", "gpuname"})) {
    gpu.model = field.value;
  } else if (field.is({"uuid", "gpuuuid"})) {
    gpu.uuid = field.value;
  } else if (field.is({"pcipcibusid", "pcibusid", "gpubusid"})) {
    gpu.pci_address = short_pci_address(field.value);
  } else if (field.is({"vbiosversion"})) {
    gpu.vbios = field.value;
  } else if (field.is({"performancestate", "pstate"})) {
    gpu.performance_state = field.value;
  } else if (field.ends({"peertype"})) {
    gpu.peer_type = field.value;
  } else if (field.is({"index"})) {
    if (const auto index = field.number()) gpu.device = fmt::format("gpu{}", *index);
  } else {
    return false;
  }
  return true;
}

bool read_ecc_count(GpuState& gpu, const SmiField& field) {
  const std::string& name = field.name;
  if (!name.starts_with("eccerrors") || contains(name, "sources")) return false;
  if (!contains(name, "uncorrect") && !contains(name, "doublebit")) return false;
  auto& count = contains(name, "volatile") ? gpu.uncorrectable_errors : gpu.lifetime_uncorrectable_errors;
  const auto number = field.number();
  if (!number) return true;
  // Queries and old drivers give parts that overlap, and a total. Otherwise the parts add up.
  const bool overlaps = contains(name, "uncorrected") || contains(name, "doublebit");
  count = overlaps ? std::max(count.value_or(0), *number)
                   : std::min<int64_t>(count.value_or(0) + *number, 1LL << 60);
  return true;
}

bool read_memory(GpuState& gpu, const SmiField& field) {
  const auto flag = [&](Strings& list, const char* words) {
    if (field.yes()) add_once(list, words);
  };
  if (field.is({"eccmodecurrent", "eccmodecurrentecc"})) {
    if (!field.value.empty()) gpu.ecc_enabled = field.value == "Enabled";
  } else if (field.ends({"remappedrowfailure", "remappedrowsfailure", "remappingfailureoccurred"})) {
    flag(gpu.memory_failures, "row remapping failed");
  } else if (field.ends({"sramthresholdexceeded"})) {
    flag(gpu.memory_failures, "SRAM errors passed their threshold");
  } else if (field.ends({"unrepairablememory"})) {
    flag(gpu.memory_failures, "its memory cannot be repaired");
  } else if (field.ends({"remappedrowpending", "remappedrowspending"})) {
    flag(gpu.pending_repairs, "a row remapping");
  } else if (field.name.starts_with("retiredpagespending")) {
    flag(gpu.pending_repairs, "a page retirement");
  } else if (field.ends({"repairpending"})) {
    flag(gpu.pending_repairs, "a channel or TPC repair");
  } else if (field.is({"gpurecoveryaction"})) {
    if (!field.value.empty()) gpu.recovery_action = field.value;
  } else if (field.ends({"resetrequired", "drainandresetrecommended"})) {
    if (field.yes()) gpu.recovery_action = "Reset";
  } else {
    return read_ecc_count(gpu, field);
  }
  return true;
}

bool read_link(GpuState& gpu, const SmiField& field) {
  if (field.ends({"currentlinkwidth", "linkwidthcurrent"})) {
    gpu.pcie_width = field.number();
  } else if (field.ends({"maxlinkwidth", "linkwidthmax"})) {
    gpu.max_pcie_width = field.number();
  } else if (field.ends({"pciegencurrentlinkgen", "pciegenerationcurrent", "pcielinkgencurrent"})) {
    gpu.pcie_generation = field.number();
  } else if (field.ends({"pciegenmaxlinkgen", "pciegenerationmax", "pcielinkgenmax"})) {
    gpu.max_pcie_generation = field.number();
  } else {
    return false;
  }
  return gpu.pcie_width && gpu.max_pcie_width;
}

bool read_slowdown(GpuState& gpu, const SmiField& field) {
  const std::string& name = field.name;
  if (!(name.starts_with("clockseventreasons") || name.starts_with("clocksthrottlereasons"))) return false;
  if (contains(name, "counters")) return false;
  uint64_t mask = 0;
  if (field.ends({"reasonsactive"}) && field.value.starts_with("0x"))
    mask = std::strtoull(std::string(field.value).c_str(), nullptr, 16);
  const auto active = [&](std::string_view ending, uint64_t bit) {
    return (mask & bit) != 0 || (name.ends_with(ending) && field.value == "Active");
  };
  // The bits are NVML's nvmlClocksEventReason values.
  if (active("hwslowdown", 0x8)) add_once(gpu.hardware_slowdowns, "HW Slowdown");
  if (active("hwthermalslowdown", 0x40)) add_once(gpu.hardware_slowdowns, "HW Thermal Slowdown");
  if (active("hwpowerbrakeslowdown", 0x80)) add_once(gpu.hardware_slowdowns, "HW Power Brake Slowdown");
  gpu.thermal_capping |= active("swthermalslowdown", 0x20);
  return true;
}

bool read_fabric(FabricState& fabric, SmiField field) {
  if (!field.name.starts_with("fabric")) return false;
  field.name.erase(0, std::string_view("fabric").size());
  const auto problem = [&](bool present, const std::string& words) {
    if (present && !field.value.empty()) add_once(fabric.problems, words);
  };
  const std::string value(field.value);
  if (field.is({"state"})) {
    fabric.reported = true;
    fabric.state = value;
  } else if (field.is({"status"})) {
    fabric.status = value;
  } else if (field.is({"cliqueid"})) {
    fabric.clique_id = field.number();
  } else if (field.is({"clusteruuid"})) {
    fabric.cluster_uuid = value;
  } else if (field.ends({"summary"})) {
    problem(value != "Healthy", "its health is " + value);
  } else if (field.ends({"bandwidth"})) {
    problem(value == "Degraded", "its bandwidth is degraded");
  } else if (field.ends({"routeunhealthy"})) {
    problem(field.yes(), "a route is unhealthy");
  } else if (field.ends({"routerecoveryinprogress"})) {
    problem(field.yes(), "a route is being recovered");
  } else if (field.ends({"accesstimeoutrecovery"})) {
    problem(field.yes(), "it is recovering from an access timeout");
  } else if (field.ends({"incorrectconfiguration"})) {
    problem(value != "None", "its configuration is incorrect (" + value + ")");
  }
  return true;
}

}  // namespace

void set_gpu_field(GpuState& gpu, std::string_view path, std::string_view value) {
  constexpr size_t kMaxValueBytes = 200;
  value = trim(value).substr(0, kMaxValueBytes);
  if (value.starts_with('[') && value.ends_with(']')) value = value.substr(1, value.size() - 2);
  SmiField field{letters_of(path), value};
  if (field.name.starts_with("processes")) return;
  if (value == "GPU is lost" || value == "GPU requires reset" || value == "Unknown Error") {
    // One query may fail on a sound GPU, but not that of its memory or temperature.
    if (value != "Unknown Error" || contains(field.name, "memory") || contains(field.name, "temp"))
      gpu.lost = value;
    gpu.checked |= !gpu.lost.empty();
    return;
  }
  if (value == "N/A" || value == "Not Supported" || value == "Insufficient Permissions" ||
      contains(value, "deprecated"))
    field.value = {};
  if (read_identity(gpu, field)) return;
  const bool checked = read_memory(gpu, field) || read_link(gpu, field) || read_slowdown(gpu, field) ||
                       read_fabric(gpu.fabric, field);
  gpu.checked |= checked && !field.value.empty();
}

std::string short_pci_address(std::string_view text) {
  const auto take_hex = [&] {
    return scan::take_while(
        text, [](char c) { return scan::is_digit(c) || (c >= 'a' && c <= 'f') || (c >= 'A' && c <= 'F'); });
  };
  const std::string_view domain = take_hex();
  const std::string_view bus = scan::take(text, ":") ? take_hex() : "";
  const std::string_view device = scan::take(text, ":") ? take_hex() : "";
  if (domain.size() < 4 || domain.size() > 8 || bus.size() != 2 || device.size() != 2) return "";
  const size_t zeros = std::min(domain.find_first_not_of('0'), domain.size() - 4);
  return to_lower(fmt::format("{}:{}:{}", domain.substr(zeros), bus, device));
}

}  // namespace muster
