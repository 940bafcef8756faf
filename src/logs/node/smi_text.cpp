#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "logs/lines/scan.h"
#include "logs/node/smi_formats.h"

namespace muster {
namespace {

std::string gpu_heading_address(std::string_view text) {
  return scan::take(text, "GPU ") && !contains(text, " ") ? short_pci_address(text) : "";
}

bool is_smi_title(std::string_view text) { return text.starts_with("====") && contains(text, "NVSMI LOG"); }

class SmiText : public SmiFormat {
 public:
  bool read(std::string_view line) override {
    std::string_view text = line;
    size_t indent = 0;
    for (const char c : scan::take_while(text, scan::is_blank)) indent += c == '\t' ? 4 : 1;
    text = trim(text);
    if (is_smi_title(text)) return !std::exchange(begun_, true);
    begun_ = true;
    if (text.empty()) return true;
    if (std::string address = gpu_heading_address(text); !address.empty()) {
      add_gpu(std::move(address));
      gpu_indent_ = indent;
      return true;
    }
    const size_t colon = text.ends_with(" :") ? text.size() - 2 : text.find(" : ");
    const std::string_view key = trim(text.substr(0, colon)).substr(0, 100);
    if (colon == scan::kNowhere) return read_heading(key, indent);
    return read_field(key, trim(text.substr(colon + 2)), indent);
  }

  GpuSnapshot finish() override {
    // With -d, only the chosen sections are printed.
    const bool chosen_sections = !snapshot_.gpus.empty() && snapshot_.gpus[0].model.empty() &&
                                 (snapshot_.gpus.size() == 1 || fields_ >= first_gpu_fields_);
    finish_snapshot(snapshot_,
                    of_units_ || (snapshot_.attached_gpus && (reached_processes_ || chosen_sections)));
    return std::move(snapshot_);
  }

 private:
  static constexpr size_t kMaxHeadings = 8;

  void add_gpu(std::string address) {
    if (snapshot_.gpus.size() == 1) first_gpu_fields_ = fields_;
    if (snapshot_.gpus.size() < GpuSnapshot::kMaxGpus)
      snapshot_.gpus.push_back({.pci_address = std::move(address)});
    headings_.clear();
    fields_ = 0;
    reached_processes_ = false;
  }

  // False for a line that is not indented under a GPU, or follows its last field: other output may be mixed
  // in.
  bool enter(size_t indent) {
    if (reached_processes_ || snapshot_.gpus.empty() || (gpu_indent_ && indent <= gpu_indent_)) return false;
    while (!headings_.empty() && headings_.back().first >= indent) headings_.pop_back();
    return true;
  }

  bool read_heading(std::string_view key, size_t indent) {
    // What grep leaves has one such section for each GPU.
    if (key == "Fabric" && !gpu_indent_) add_gpu("");
    if (!gpu_indent_ && key != "Fabric" && key != "Health") return false;
    if (!enter(indent)) return false;
    reached_processes_ |= key == "Processes";
    if (headings_.size() < kMaxHeadings) headings_.emplace_back(indent, key);
    return true;
  }

  bool read_field(std::string_view key, std::string_view value, size_t indent) {
    if (key == "Driver Version" || key == "KMD Version") {
      if (!contains(value, " ")) snapshot_.driver = value.substr(0, 100);
    } else if (key == "Attached Units") {
      of_units_ = true;
    } else if (key == "Attached GPUs") {
      snapshot_.attached_gpus = parse_int(value);
    } else if (enter(indent)) {
      reached_processes_ |= key == "Processes";
      ++fields_;
      std::string path;
      for (const auto& heading : headings_) path += heading.second + "/";
      set_gpu_field(snapshot_.gpus.back(), path.append(key), value);
    } else {
      return false;
    }
    return true;
  }

  GpuSnapshot snapshot_;
  bool begun_ = false;
  /// `-q -u` lists enclosures, and no GPU.
  bool of_units_ = false;
  std::optional<size_t> gpu_indent_;
  std::vector<std::pair<size_t, std::string>> headings_;
  bool reached_processes_ = false;
  size_t fields_ = 0;
  size_t first_gpu_fields_ = 0;
};

}  // namespace

std::unique_ptr<SmiFormat> open_smi_text(std::string_view text, bool or_excerpt) {
  text = trim(text);
  const bool excerpt = or_excerpt && (text == "Fabric" || text.starts_with("Attached GPUs  ") ||
                                      !gpu_heading_address(text).empty());
  return is_smi_title(text) || excerpt ? std::make_unique<SmiText>() : nullptr;
}

void finish_snapshot(GpuSnapshot& snapshot, bool reached_end) {
  std::vector<GpuState>& gpus = snapshot.gpus;
  const bool all_shown = snapshot.attached_gpus == static_cast<int64_t>(gpus.size());
  for (size_t i = 0; all_shown && i < gpus.size(); ++i) gpus[i].device = fmt::format("gpu{}", i);
  snapshot.whole = reached_end && (all_shown || !snapshot.attached_gpus);
  snapshot.complete = snapshot.whole && !gpus.empty() && std::ranges::all_of(gpus, &GpuState::checked);
}

}  // namespace muster
