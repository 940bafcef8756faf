#pragma once

#include "logs/node/kernel_reader.h"
#include "logs/node/smi_reader.h"

namespace muster {

/// Reads what catalog/scripts/host-check.sh printed on one node. It is complete when the script ran to its
/// end and nvidia-smi showed every GPU. Anything else that the script could not read is a warning.
class HostReader : public FormatReader {
 public:
  explicit HostReader(JobLog& log);

  /// True for every line from the script's first to its last.
  bool read(const Line& line) override;
  Observation conclude() override;
  const GpuSnapshot& snapshot() const { return snapshot_; }

 private:
  void read_marker(std::string_view text);

  SmiReader smi_;
  KernelReader kernel_;
  std::unique_ptr<FormatReader> nvlinks_;
  GpuSnapshot snapshot_;
  std::string section_;
  int begun_ = 0;
  int ended_ = 0;
  std::map<std::string, std::string> facts_;
};

}  // namespace muster
