#include <re2/re2.h>

#include "logs/lines/scan.h"
#include "logs/node/smi_formats.h"

namespace muster {
namespace {

class SmiSummary : public SmiFormat {
 public:
  bool read(std::string_view text) override {
    static const RE2 title(R"(^\| NVIDIA-SMI .*(?:Driver|KMD) Version: (\S{1,100}))", RE2::Latin1);
    static const RE2 gpu_row(
        R"(\| *(\d{1,4}) +(.*?) +(?:On|Off|N/A|ERR!|TCC|WDDM|MCDM) *\| *(\S+) +\S+ *\| *(\S+) *\|)",
        RE2::Latin1);
    text = trim(text);
    if (!text.starts_with('|') && !text.starts_with("+-") && !text.starts_with("+=")) return false;
    if (contains(text, "NVIDIA-SMI "))
      return snapshot_.driver.empty() && RE2::PartialMatch(text, title, &snapshot_.driver);
    // The tables of MIG devices and processes follow.
    if (closed_) return !contains(text, "Diagnostic");
    closed_ = text.starts_with("| Processes:") || text.starts_with("| MIG devices:");
    std::array<std::string, 4> cells;
    if (RE2::FullMatch(text, gpu_row, &cells[0], &cells[1], &cells[2], &cells[3])) {
      if (snapshot_.gpus.size() < GpuSnapshot::kMaxGpus) add_gpu(cells);
    } else if (!snapshot_.gpus.empty() && contains(text, "ERR!")) {
      // A fan's sensor may fail by itself.
      std::string_view rest = text.substr(1);
      scan::take_word(rest);
      if (contains(rest, "ERR!")) snapshot_.gpus.back().lost = "nvidia-smi shows ERR!";
    }
    return true;
  }

  GpuSnapshot finish() override {
    finish_snapshot(snapshot_, closed_);
    return std::move(snapshot_);
  }

 private:
  void add_gpu(const std::array<std::string, 4>& cells) {
    GpuState& gpu = snapshot_.gpus.emplace_back();
    set_gpu_field(gpu, "index", cells[0]);
    set_gpu_field(gpu, "name", cells[1]);
    set_gpu_field(gpu, "pci.bus_id", cells[2]);
    if (cells[3] == "Off") set_gpu_field(gpu, "ecc.mode.current", "Disabled");
    if (parse_int(cells[3])) set_gpu_field(gpu, "ecc.errors.uncorrected.volatile.total", cells[3]);
    if (cells[3] == "ERR!") gpu.lost = "nvidia-smi shows ERR!";
  }

  GpuSnapshot snapshot_;
  bool closed_ = false;
};

}  // namespace

std::unique_ptr<SmiFormat> open_smi_summary(std::string_view text) {
  return trim(text).starts_with("| NVIDIA-SMI ") ? std::make_unique<SmiSummary>() : nullptr;
}

}  // namespace muster
