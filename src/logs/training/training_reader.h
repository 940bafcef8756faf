#pragma once

#include <vector>

#include "logs/format_reader.h"
#include "logs/training/tracker.h"

namespace muster {

/// Reads a training log. It has started once a pattern has matched, and is complete once it has a step.
class TrainingReader : public FormatReader {
 public:
  /// With no profile, each built-in one is followed until one of them finds a step.
  TrainingReader(JobLog& log, SharedLogProfile profile);

  bool read(const Line& line) override;
  Observation conclude() override;
  void set_clock(Time now) override;
  void restarted() override;
  Progress progress() const override { return trackers_.at(best()).progress(); }
  /// It grows with each step and each new attempt.
  size_t steps_read() const { return steps_read_; }

 private:
  size_t best() const;
  void read_by_others(const Line& line);
  void read_trouble(const Line& line);

  std::vector<TrainingTracker> trackers_;
  /// Those that did not find the first step. They get the lines that the one that did has no use for.
  std::vector<TrainingTracker> others_;
  /// Which of them found the latest step, and how many steps they have found since the first one's last.
  size_t latest_other_ = 0;
  size_t trailing_steps_ = 0;
  size_t steps_read_ = 0;
  std::string exit_error_;
  /// Kept until the end, since another kind of log may hold the same words.
  std::optional<Complaint> bad_loss_;
};

}  // namespace muster
