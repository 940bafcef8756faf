#pragma once

#include <vector>

#include "measure/format_reader.h"
#include "measure/training/tracker.h"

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

 private:
  size_t best() const;
  void read_trouble(const Line& line);

  std::vector<TrainingTracker> trackers_;
  std::string exit_error_;
  /// Kept until the end, since another kind of log may hold the same words.
  std::optional<Complaint> bad_loss_;
};

}  // namespace muster
