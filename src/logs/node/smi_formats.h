#pragma once

#include <memory>
#include <string_view>

#include "logs/node/gpu_snapshot.h"

namespace muster {

/// Reads one output of nvidia-smi, line by line.
class SmiFormat {
 public:
  virtual ~SmiFormat() = default;
  /// False if the line is no part of it.
  virtual bool read(std::string_view text) = 0;
  /// Called once.
  virtual GpuSnapshot finish() = 0;
  /// How many bytes it holds on to.
  virtual size_t held_bytes() const { return 0; }
};

// Each gives a reader if `text` is the first line of its format, and is then to be given that line too.

/// Plain `nvidia-smi`
std::unique_ptr<SmiFormat> open_smi_summary(std::string_view text);
/// `nvidia-smi -q -x`
std::unique_ptr<SmiFormat> open_smi_xml(std::string_view text);
/// `nvidia-smi -q`. With `or_excerpt`, also a GPU's or a Fabric section by itself.
std::unique_ptr<SmiFormat> open_smi_text(std::string_view text, bool or_excerpt);
/// `nvidia-smi --query-gpu=... --format=csv`, with its header.
std::unique_ptr<SmiFormat> open_smi_csv(std::string_view text);

/// Names the GPUs by their order, if none is missing, and works out whether the snapshot is complete.
void finish_snapshot(GpuSnapshot& snapshot, bool reached_end);

}  // namespace muster
