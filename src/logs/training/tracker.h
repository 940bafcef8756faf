#pragma once

#include "logs/log_profile.h"
#include "logs/output_reader.h"
#include "logs/training/ledger.h"
#include "logs/training/timeline.h"

namespace muster {

/// Follows a training log by one profile. It tells a restart from a rank whose lines come late.
class TrainingTracker {
 public:
  explicit TrainingTracker(SharedLogProfile profile);

  void set_clock(Time now);
  void restarted();
  /// For a line that no pattern matches.
  void pass(const Line& line);
  /// True if the line was a new step, or the start of a new attempt.
  bool read(const Line& line);

  const LogProfile& profile() const { return *profile_; }
  size_t matched_lines() const { return matched_lines_; }
  bool has_steps() const { return ledger_.details().logged_steps > 0; }
  /// The first step whose captured loss was not finite.
  std::optional<int64_t> bad_loss_step() const { return bad_loss_step_; }
  /// A checkpoint has been begun, and not ended.
  bool saving() const { return saving_; }
  Progress progress() const;
  void report(Observation& observation);

 private:
  using When = TrainingLedger::When;
  struct Event {
    LogMatch found;
    When time;
    /// The time is the log's own, not that of its arrival.
    bool stamped = false;
    uint64_t source = 0;
  };

  When place(std::optional<LogTime> own, std::optional<LogTime> collector);
  bool take(LogEvent kind, const Event& event);
  bool begin_attempt(const Event& event);
  bool read_step(const Event& event);
  void interrupt(When time);

  SharedLogProfile profile_;
  Timeline timeline_;
  TrainingLedger ledger_;
  std::optional<Time> clock_;
  When latest_;
  std::optional<LogTime> last_collector_time_;
  size_t matched_lines_ = 0;
  /// What other lines have said of the next step.
  TrainingLedger::Step next_step_;
  bool has_metrics_ = false;
  bool saving_ = false;
  uint64_t step_source_ = 0;
  bool awaiting_output_ = false;
  When first_output_;
  std::optional<int64_t> total_steps_;
  std::optional<int64_t> bad_loss_step_;
  Progress progress_;
};

}  // namespace muster
