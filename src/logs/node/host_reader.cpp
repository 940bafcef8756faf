#include "logs/node/host_reader.h"

#include <fmt/core.h>

#include <algorithm>

#include "logs/lines/scan.h"
#include "logs/tools/tool_readers.h"

namespace muster {

HostReader::HostReader(JobLog& log)
    : FormatReader(log),
      smi_(log, [this](GpuSnapshot&& snapshot) { snapshot_ = std::move(snapshot); }),
      kernel_(log),
      nvlinks_(make_nvlink_reader(log)) {}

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
    nvlinks_->read(line);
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

Observation HostReader::conclude() {
  Observation observation = smi_.conclude();
  observation.facts.merge(nvlinks_->conclude().facts);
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
