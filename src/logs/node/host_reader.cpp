#include "logs/node/host_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "logs/lines/scan.h"

namespace muster {

HostReader::HostReader(JobLog& log)
    : FormatReader(log),
      smi_(log, [this](GpuSnapshot&& snapshot) { snapshot_ = std::move(snapshot); }),
      kernel_(log) {}

bool HostReader::read(const Line& line) {
  std::string_view text = line.text;
  scan::take_blanks(text);
  if (scan::take(text, "# muster-host ")) {
    read_marker(trim(text));
  } else if (begun_ <= ended_) {
    return false;
  } else if (section_ == "nvidia-smi") {
    smi_.read(line);
  } else if (section_ == "nvlink") {
    read_nvlink(text);
  } else if (section_ == "kernel") {
    kernel_.read(line);
  }
  return true;
}

void HostReader::read_marker(std::string_view text) {
  constexpr size_t kMaxFacts = 100;
  const std::string_view kind = scan::take_word(text);
  const std::string name(scan::take_word(text).substr(0, 100));
  text = trim(text).substr(0, Complaints::kMaxMessageBytes);
  if (kind == "begin") {
    begun_ = std::min(begun_, 1 << 30) + 1;
  } else if (kind == "end") {
    ended_ = std::min(ended_ + 1, begun_);
  } else if (kind == "section") {
    section_ = name;
    if (name == "nvlink") check_nvlinks();
  } else if (kind == "fact" && facts_.size() < kMaxFacts) {
    facts_[name] = text;
  } else if (kind == "unread") {
    std::string message = fmt::format("could not read {}: {}", name, text);
    if (name == "nvidia-smi") {
      complaints().add_obstacle(FailureClass::kConfiguration, {}, std::move(message));
    } else {
      complaints().add_warning(FailureClass::kConfiguration, {}, std::move(message));
    }
  }
}

void HostReader::read_nvlink(std::string_view text) {
  if (text.starts_with("GPU ") && nvlinks_.size() < GpuSnapshot::kMaxGpus) nvlinks_.push_back(0);
  if (text.starts_with("Link ") && contains(text, "GB/s") && !nvlinks_.empty())
    nvlinks_.back() = std::min(nvlinks_.back() + 1, 1000);
}

void HostReader::check_nvlinks() {
  if (nvlinks_.empty()) return;
  const int most = std::ranges::max(nvlinks_);
  facts_["activeNvlinks"] = std::to_string(std::accumulate(nvlinks_.begin(), nvlinks_.end(), 0));
  for (size_t i = 0; i < nvlinks_.size(); ++i) {
    // A PCIe card may have no bridge fitted.
    const bool bridged =
        nvlinks_[i] > 0 || (i < snapshot_.gpus.size() && !snapshot_.gpus[i].fabric.state.empty());
    if (nvlinks_[i] == most || !bridged) continue;
    complaints().add_fault(
        FailureClass::kNetwork, {.device = fmt::format("gpu{}", i)},
        fmt::format("{} of its NVLinks are up, and {} on another GPU of the node", nvlinks_[i], most));
  }
  nvlinks_.clear();
}

Observation HostReader::conclude() {
  Observation observation = smi_.conclude();
  // A list that is cut off would seem to lack links.
  if (begun_ == ended_) check_nvlinks();
  kernel_.conclude(snapshot_);
  observation.started = begun_ > 0;
  observation.complete &= begun_ == ended_;
  observation.facts.merge(facts_);
  const auto on_bus = observation.facts.find("gpusOnPciBus");
  if (snapshot_.complete && on_bus != observation.facts.end() &&
      parse_int(on_bus->second) > static_cast<int64_t>(snapshot_.gpus.size())) {
    // No fault by itself: a container may be given only some of them.
    complaints().add_warning(FailureClass::kGpu, {},
                             fmt::format("the PCI bus has {} GPUs, and nvidia-smi shows {}", on_bus->second,
                                         snapshot_.gpus.size()));
  }
  return observation;
}

}  // namespace muster
