#include <algorithm>

#include "logs/node/smi_formats.h"

namespace muster {
namespace {

constexpr size_t kMaxSmiColumns = 500;
constexpr size_t kMaxSmiRowBytes = 65536;

// nvidia-smi quotes nothing, but a spreadsheet that saves its output again may.
Strings split_cells(std::string_view text, char separator) {
  Strings cells(1);
  bool quoted = false;
  for (const char c : text) {
    if (c == '"') {
      quoted = !quoted;
    } else if (c == separator && !quoted) {
      cells.emplace_back();
    } else {
      cells.back() += c;
    }
  }
  for (std::string& cell : cells) cell = std::string(trim(cell));
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

bool is_query_name(std::string_view name) {
  constexpr auto kStarts = std::to_array<std::string_view>(
      {"pci.", "pcie.", "ecc.", "fabric.", "clocks.", "clocks_event_reasons", "clocks_throttle_reasons",
       "power.", "temperature.", "utilization.", "memory.", "remapped_rows.", "retired_pages.",
       "driver_version", "vbios_version", "gpu_recovery_action"});
  return std::ranges::any_of(kStarts, [&](auto start) { return name.starts_with(start); });
}

Strings column_names(std::string_view text, char separator) {
  Strings names = split_cells(text, separator);
  for (std::string& name : names) name = to_lower(trim(std::string_view(name).substr(0, name.find('['))));
  const bool header = names.size() <= kMaxSmiColumns && std::ranges::any_of(names, is_query_name) &&
                      std::ranges::none_of(names, [](const std::string& name) {
                        return name.find_first_of(" :=(/") != std::string::npos;
                      });
  return header ? names : Strings();
}

class SmiCsv : public SmiFormat {
 public:
  SmiCsv(Strings names, char separator) : names_(std::move(names)), separator_(separator) {}

  bool read(std::string_view text) override {
    if (text.size() > kMaxSmiRowBytes) return false;
    if (const Strings names = column_names(text, separator_); !names.empty()) {
      interrupted_ = false;
      return names == names_;
    }
    const Strings cells = split_cells(text, separator_);
    interrupted_ |= cells.empty() && !last_row_.empty();
    if (cells.empty()) return true;
    if (cells.size() != names_.size()) {
      // A row that is cut short, rather than other output.
      cut_ |= cells.size() < names_.size() && ((cells.size() > 2 && !interrupted_) || parse_int(cells[0]));
      interrupted_ = !last_row_.empty();
      return false;
    }
    if (interrupted_ && !resembles_a_row(cells)) return false;
    interrupted_ = false;
    last_row_ = cells;
    GpuState gpu;
    read_row(cells, gpu);
    // With --loop, each GPU has many rows. What went wrong in any of them counts.
    const auto same = std::ranges::find_if(snapshot_.gpus, [&](const GpuState& other) {
      return !(gpu.device + gpu.pci_address + gpu.uuid).empty() && other.device == gpu.device &&
             other.pci_address == gpu.pci_address && other.uuid == gpu.uuid;
    });
    if (same != snapshot_.gpus.end()) {
      merge_row(cells, *same);
    } else if (snapshot_.gpus.size() < GpuSnapshot::kMaxGpus) {
      snapshot_.gpus.push_back(std::move(gpu));
    } else {
      cut_ = true;
    }
    return true;
  }

  GpuSnapshot finish() override {
    finish_snapshot(snapshot_, !cut_);
    return std::move(snapshot_);
  }

 private:
  // Other output may happen to have as many commas.
  bool resembles_a_row(const Strings& cells) const {
    for (size_t i = 0; i < cells.size(); ++i) {
      if (cells[i] == last_row_[i] || cells[i].starts_with("GPU-") || !short_pci_address(cells[i]).empty())
        return true;
    }
    return parse_int(cells[0]).has_value();
  }

  void read_row(const Strings& cells, GpuState& gpu) {
    for (size_t i = 0; i < cells.size(); ++i) {
      if (names_[i] == "driver_version") snapshot_.driver = cells[i].substr(0, 100);
      set_gpu_field(gpu, names_[i], cells[i]);
    }
  }

  void merge_row(const Strings& cells, GpuState& gpu) {
    const auto width = gpu.pcie_width;
    read_row(cells, gpu);
    if (width && (!gpu.pcie_width || width < gpu.pcie_width)) gpu.pcie_width = width;
  }

  Strings names_;
  char separator_;
  GpuSnapshot snapshot_;
  Strings last_row_;
  bool interrupted_ = false;
  bool cut_ = false;
};

}  // namespace

std::unique_ptr<SmiFormat> open_smi_csv(std::string_view text) {
  // This is asked of every line of every log, and few lines have no colon.
  if (text.size() > kMaxSmiRowBytes || text.find(':') != std::string_view::npos) return nullptr;
  for (const char separator : {',', ';', '\t'}) {
    if (text.find(separator) == std::string_view::npos) continue;
    if (Strings names = column_names(text, separator); names.size() > 1)
      return std::make_unique<SmiCsv>(std::move(names), separator);
  }
  return nullptr;
}

}  // namespace muster
