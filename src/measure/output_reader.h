#pragma once

#include <memory>
#include <string_view>

#include "base/enum_names.h"
#include "measure/observation.h"

namespace muster {

enum class OutputFormat { kNone, kNcclTests, kProbe };
constexpr auto names_of(OutputFormat /*unused*/) {
  return std::to_array<std::string_view>({"none", "nccl-tests", "probe"});
}

/// Reads a job's output as it arrives, in constant memory. No output makes it throw.
class OutputReader {
 public:
  virtual ~OutputReader() = default;
  /// Chunks may end anywhere, also inside a line.
  virtual void feed(std::string_view chunk) = 0;
  /// Called once, after the last chunk.
  virtual Observation finish() = 0;
};

/// With kNone nothing is measured, any output counts as a start, and the observation is always complete.
std::unique_ptr<OutputReader> make_output_reader(OutputFormat format);

}  // namespace muster
