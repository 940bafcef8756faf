#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "base/enum_names.h"
#include "base/units.h"
#include "logs/observation.h"

namespace muster {

struct LogProfile;

enum class OutputFormat { kNone, kNcclTests, kProbe, kTraining, kDcgm, kHost };
constexpr auto names_of(OutputFormat /*unused*/) {
  return std::to_array<std::string_view>({"none", "nccl-tests", "probe", "training", "dcgm", "host"});
}

/// How far a job has come. Its times are those given to set_clock.
struct Progress {
  /// The current attempt has logged a step past its warm-up.
  bool past_warmup = false;
  /// When the current attempt said that it had started, and when it logged its latest step.
  std::optional<Time> application_start;
  std::optional<Time> last_step_time;
  /// As avgStepTimeSec so far; 0 while unknown.
  double mean_step_seconds = 0;
  /// Steps from one logged step to the next: the profile's, else the largest gap seen.
  int64_t log_interval = 1;
  /// 0 while there is none.
  int64_t last_checkpoint_step = 0;
  /// Of a benchmark: until when its next row may take, to go by those so far.
  std::optional<Time> next_row_by;
};

/// Reads a job's output as it arrives, in constant memory. No output makes it throw.
class OutputReader {
 public:
  virtual ~OutputReader() = default;
  /// Chunks may end anywhere, also inside a line.
  virtual void feed(std::string_view chunk) = 0;
  /// Called once, after the last chunk.
  virtual Observation finish() = 0;

  /// Called before each feed, restarted and finish. It times the lines that have no timestamp. Only its
  /// differences are used, so the log may be in any zone.
  virtual void set_clock(Time /*now*/) {}
  /// The workload was interrupted at the current clock, and its next attempt's output follows.
  virtual void restarted() {}
  virtual Progress progress() const { return {}; }
};

/// With kNone nothing is measured, any output counts as a start, and the observation is always complete.
/// kTraining is complete once a step was logged: whether it ended well is for the exit status to say.
std::unique_ptr<OutputReader> make_output_reader(OutputFormat format);

/// `profile` may be null; kTraining then recognises the built-in ones. With kNcclTests, the bandwidthResult
/// pattern of a user's profile gives the figures, and wrong data is still read from the table.
std::unique_ptr<OutputReader> make_output_reader(OutputFormat format,
                                                 std::shared_ptr<const LogProfile> profile);

}  // namespace muster
