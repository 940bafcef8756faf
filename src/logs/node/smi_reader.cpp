#include "logs/node/smi_reader.h"

#include <algorithm>
#include <set>

#include "logs/lines/json_collector.h"
#include "logs/lines/scan.h"

namespace muster {
namespace {

// Whether the line ends in the first letters of a word that means all is well.
bool is_cut_word(std::string_view text) {
  const std::string_view last = trim(text.substr(text.find_last_of(":,") + 1));
  return !last.empty() &&
         std::ranges::any_of(std::to_array<std::string_view>(
                                 {"Completed", "Success", "Healthy", "None", "N/A", "Enabled", "16"}),
                             [&](std::string_view word) { return word.starts_with(last) && word != last; });
}

}  // namespace

bool SmiReader::read(const Line& line) {
  if (line.nccl_info) return false;
  if (read_error(line)) return true;
  auto open = open_.find(line.source);
  // A value that the end of the log has shortened, such as "Succ", would read as a fault.
  if (line.unfinished && open != open_.end() && is_cut_word(line.text)) {
    observation_.complete = false;
    return true;
  }
  if (open != open_.end() && give(open, line.text)) return true;

  open = open_.find(line.source);
  OpenOutput next{open_smi_text(line.text, open == open_.end() || !open->second.is_text),
                  std::string(line.host)};
  next.is_text = next.format != nullptr;
  if (!next.format) next.format = open_smi_xml(line.text);
  if (!next.format) next.format = open_smi_summary(line.text);
  if (!next.format) next.format = open_smi_csv(line.text);
  if (!next.format) return false;
  if (open != open_.end()) close(open);
  if (open_.size() >= kMaxReportSources) close(open_.begin());
  return give(open_.emplace(line.source, std::move(next)).first, line.text);
}

std::optional<SmiFailure> smi_failure_in(std::string_view line) {
  const std::string_view whole = trim(line);
  std::string_view text = whole;
  if (scan::take(text, "Unable to determine the device handle for ")) {
    // "GPU0000:1A:00.0: ...", "GPU 0000:1A:00.0: ..." or "GPU3: 0000:1A:00.0: ...".
    const std::string_view name = trim(text.substr(std::min<size_t>(3, text.size())));
    std::string address = short_pci_address(name);
    if (address.empty()) address = short_pci_address(scan::after(name, ": "));
    return SmiFailure{std::string(whole), address};
  }
  if (text.starts_with("NVIDIA-SMI has failed") || text.starts_with("Failed to initialize NVML") ||
      text == "No devices were found")
    return SmiFailure{std::string(whole)};
  return std::nullopt;
}

bool SmiReader::read_error(const Line& line) {
  const std::optional<SmiFailure> failure = smi_failure_in(line.text);
  if (!failure) return false;
  const Site site{.host = std::string(line.host), .device = failure->lost_gpu.value_or("")};
  if (failure->lost_gpu) {
    complaints().add_fault(FailureClass::kGpu, site, failure->message);
  } else {
    complaints().add_obstacle(FailureClass::kConfiguration, site, failure->message);
    observation_.complete = false;
  }
  observation_.started = true;
  return true;
}

bool SmiReader::give(OpenOutputs::iterator open, std::string_view text) {
  SmiFormat& format = *open->second.format;
  held_bytes_ -= format.held_bytes();
  const bool taken = format.read(text);
  held_bytes_ += format.held_bytes();
  if (held_bytes_ > kMaxReportBytes) close(open);
  return taken;
}

void SmiReader::close(OpenOutputs::iterator open) {
  held_bytes_ -= open->second.format->held_bytes();
  GpuSnapshot snapshot = open->second.format->finish();
  snapshot.host = std::move(open->second.host);
  open_.erase(open);
  check_gpus(snapshot, complaints());
  add_gpu_facts(snapshot, observation_.facts);
  observation_.started = true;
  observation_.complete &= snapshot.whole;
  has_report_ |= snapshot.attached_gpus.has_value();
  // Of several tables in one capture, some may say nothing of health.
  checked_hosts_[checked_hosts_.size() < kMaxReportSources ? snapshot.host : ""] |= snapshot.complete;
  sink_(std::move(snapshot));
}

Observation SmiReader::conclude() {
  while (!open_.empty()) close(open_.begin());
  observation_.complete &= observation_.started;
  for (const auto& [host, checked] : checked_hosts_) observation_.complete &= checked;
  return observation_;
}

void add_gpu_facts(const GpuSnapshot& snapshot, std::map<std::string, std::string>& facts) {
  const auto distinct = [&](const char* name, auto value_of) {
    std::set<std::string> values;
    for (const GpuState& gpu : snapshot.gpus) values.emplace(value_of(gpu));
    values.erase("");
    if (!values.empty()) facts[name] = join({values.begin(), values.end()}, ", ");
  };
  if (snapshot.complete) facts["gpuCount"] = std::to_string(snapshot.gpus.size());
  if (!snapshot.driver.empty()) facts["driver"] = snapshot.driver;
  distinct("gpuModel", [](const GpuState& gpu) { return gpu.model; });
  distinct("vbios", [](const GpuState& gpu) { return gpu.vbios; });
  distinct("ecc", [](const GpuState& gpu) {
    return !gpu.ecc_enabled ? "" : *gpu.ecc_enabled ? "on" : "off";
  });
  distinct("fabric",
           [](const GpuState& gpu) { return gpu.fabric.reported ? name_of(fabric_health(gpu)) : ""; });
}

}  // namespace muster
