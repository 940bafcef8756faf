#include <fmt/core.h>

#include <algorithm>

#include "logs/lines/scan.h"
#include "logs/node/gpu_snapshot.h"
#include "logs/tools/tool_readers.h"

namespace muster {
namespace {

/// The NVLinks of a GPU on a whole board, from NVIDIA's data sheets. 0 for a card that may have no bridge.
int nvlinks_of_model(std::string_view model) {
  constexpr auto kModels = std::to_array<std::pair<std::string_view, int>>({{"NVL", 0},
                                                                            {"PCI", 0},
                                                                            {"GH200", 0},
                                                                            {"RTX", 0},
                                                                            {"A100-SXM", 12},
                                                                            {"A800-SXM", 8},
                                                                            {"H800", 8},
                                                                            {"H100 80GB HBM3", 18},
                                                                            {"H20", 18},
                                                                            {"B200", 18},
                                                                            {"B300", 18}});
  const auto* known = std::ranges::find_if(kModels, [&](auto one) { return contains(model, one.first); });
  return known == kModels.end() ? 0 : known->second;
}

/// "GPU 3: NVIDIA H100 (UUID: ...)"
std::optional<int64_t> listed_gpu(std::string_view text) {
  if (!scan::take(text, "GPU ")) return std::nullopt;
  const std::string_view number = scan::take_digits(text);
  return text.starts_with(": ") ? parse_int(number) : std::nullopt;
}

class NvlinkStatus {
 public:
  static bool opens(std::string_view text, const NvlinkStatus* open) {
    const auto number = listed_gpu(text);
    return number && (open == nullptr || *number <= open->gpus_.back().number);
  }

  bool read(std::string_view text) {
    if (const auto number = listed_gpu(text)) {
      if (gpus_.size() < GpuSnapshot::kMaxGpus)
        gpus_.push_back({*number, nvlinks_of_model(text.substr(0, text.find("(UUID")))});
      // Other programs number GPUs too.
      return contains(text, "(UUID");
    }
    Gpu& gpu = gpus_.back();
    const bool is_link = text.starts_with("Link ");
    if (contains(text, "all links are inActive")) {
      gpu.all_down = true;
    } else if (is_link && (text.ends_with("GB/s") || text.ends_with("<inactive>"))) {
      ++gpu.listed;
      gpu.up += text.ends_with("GB/s") ? 1 : 0;
    } else {
      return is_link;
    }
    return true;
  }

  void judge(const std::string& host, Complaints& complaints, Observation& observation) {
    // `nvidia-smi -L` and nvlink's other lists have the same headings.
    if (std::ranges::none_of(gpus_, [](const Gpu& gpu) { return gpu.listed > 0 || gpu.all_down; })) return;
    observation.started = true;
    // A virtual machine with a part of a board has links that lead nowhere.
    constexpr size_t kSmallestBoard = 4;
    const bool whole_board = gpus_.size() >= kSmallestBoard;
    const Gpu& last = gpus_.back();
    if (!last.all_down && last.listed < gpus_[0].listed && last.up == last.listed) {
      observation.complete = false;
      gpus_.pop_back();
    }
    const int64_t most = std::ranges::max(gpus_, {}, &Gpu::up).up;
    int64_t total = 0;
    for (const Gpu& gpu : gpus_) {
      total += gpu.up;
      const Site site{.host = host, .device = fmt::format("gpu{}", gpu.number)};
      if (gpu.up < most && (gpu.up > 0 || gpu.fitted > 0)) {
        complaints.add_fault(
            FailureClass::kNetwork, site,
            fmt::format("{} of its NVLinks are up, and {} on another GPU of the node", gpu.up, most));
      } else if (gpu.up < gpu.fitted && whole_board && most > 0) {
        complaints.add_fault(FailureClass::kNetwork, site,
                             fmt::format("{} of its {} NVLinks are up", gpu.up, gpu.fitted));
      }
    }
    if (most == 0 && whole_board && gpus_[0].fitted > 0) {
      complaints.add_obstacle(FailureClass::kConfiguration, {.host = host},
                              "no NVLink is up on any GPU; is the fabric manager running?");
    }
    observation.facts["activeNvlinks"] = std::to_string(total);
  }

 private:
  struct Gpu {
    int64_t number = 0;
    int fitted = 0;
    int64_t listed = 0;
    int64_t up = 0;
    bool all_down = false;
  };
  std::vector<Gpu> gpus_;
};

class TopoMatrix {
 public:
  static bool opens(std::string_view text, const TopoMatrix* /*open*/) {
    return text.starts_with("GPU0") && contains(text, "CPU Affinity");
  }

  bool read(std::string_view text) {
    const std::vector<std::string_view> words = split_words(text);
    const auto is_gpu = [](std::string_view word) { return scan::take(word, "GPU") && parse_int(word); };
    if (opens(text, this)) {
      size_ = static_cast<size_t>(std::ranges::count_if(words, is_gpu));
    } else if (!words.empty() && is_gpu(words[0]) && words.size() > size_ && links_.size() < size_) {
      std::vector<int64_t>& row = links_.emplace_back();
      for (size_t i = 1; i <= size_; ++i)
        row.push_back(words[i].starts_with("NV") ? parse_int(words[i].substr(2)).value_or(0) : 0);
    } else {
      return text.starts_with("NIC") || text.starts_with("Legend") || contains(text, "= Connection") ||
             text.ends_with("= Self");
    }
    return true;
  }

  void judge(const std::string& host, Complaints& complaints, Observation& observation) const {
    observation.started = true;
    observation.complete &= size_ > 0 && links_.size() == size_;
    if (size_ == 0 || links_.size() < size_) return;
    // Through NVSwitches every pair has all its links. Meshes and bridges give a pair at most 6, or only one
    // peer.
    constexpr int64_t kSwitched = 8;
    std::vector<int64_t> best;
    bool switched = false;
    for (const std::vector<int64_t>& row : links_) {
      best.push_back(std::ranges::max(row));
      switched |= std::ranges::count_if(row, [](int64_t links) { return links >= kSwitched; }) > 2;
    }
    const int64_t most = std::ranges::max(best);
    observation.facts["nvlinksBetweenGpus"] = std::to_string(most);
    for (size_t gpu = 0; switched && gpu < size_; ++gpu) {
      if (best[gpu] == most) continue;
      complaints.add_fault(
          FailureClass::kNetwork, {.host = host, .device = fmt::format("gpu{}", gpu)},
          fmt::format("{} NVLinks join it to its peers, and {} join the others", best[gpu], most));
    }
  }

 private:
  size_t size_ = 0;
  std::vector<std::vector<int64_t>> links_;
};

}  // namespace

std::unique_ptr<FormatReader> make_nvlink_reader(JobLog& log) {
  return std::make_unique<ToolReader<NvlinkStatus>>(log);
}
std::unique_ptr<FormatReader> make_topo_reader(JobLog& log) {
  return std::make_unique<ToolReader<TopoMatrix>>(log);
}

}  // namespace muster
