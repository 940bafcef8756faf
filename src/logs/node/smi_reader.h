#pragma once

#include <functional>
#include <map>
#include <optional>

#include "logs/format_reader.h"
#include "logs/node/smi_formats.h"

namespace muster {

/// Finds nvidia-smi's output in a log, in any of its formats and from any number of hosts, and checks
/// the GPUs.
class SmiReader : public FormatReader {
 public:
  using Sink = std::function<void(GpuSnapshot&&)>;
  SmiReader(JobLog& log, Sink sink) : FormatReader(log), sink_(std::move(sink)) {}

  bool read(const Line& line) override;
  Observation conclude() override;
  /// Whether `-q` was among them.
  bool has_report() const { return has_report_; }

 private:
  struct OpenOutput {
    std::unique_ptr<SmiFormat> format;
    std::string host;
    bool is_text = false;
  };
  using OpenOutputs = std::map<uint64_t, OpenOutput>;

  bool read_error(const Line& line);
  bool give(OpenOutputs::iterator open, std::string_view text);
  void close(OpenOutputs::iterator open);

  Sink sink_;
  OpenOutputs open_;
  size_t held_bytes_ = 0;
  bool has_report_ = false;
  std::map<std::string, bool> checked_hosts_;
  Observation observation_{.complete = true};
};

/// What nvidia-smi prints in place of its output.
struct SmiFailure {
  std::string message;
  /// Set if it is about one GPU: its PCI address, or empty if that is not told.
  std::optional<std::string> lost_gpu;
};
std::optional<SmiFailure> smi_failure_in(std::string_view line);

/// gpuCount, gpuModel, driver, vbios, ecc and fabric, where the snapshot has them.
void add_gpu_facts(const GpuSnapshot& snapshot, std::map<std::string, std::string>& facts);

}  // namespace muster
