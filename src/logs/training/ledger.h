#pragma once

#include <cstdint>
#include <optional>

#include "logs/observation.h"

namespace muster {

struct Mean {
  double sum = 0;
  double weight = 0;

  void add(double value, double its_weight = 1) {
    sum += value;
    weight += its_weight;
  }
  std::optional<double> get() const {
    return weight > 0 && sum > 0 ? std::optional(sum / weight) : std::nullopt;
  }
};

/// Accounts for a training run's time, event by event. An event's time may be unknown.
class TrainingLedger {
 public:
  using When = std::optional<double>;

  struct Step {
    int64_t number = 0;
    std::optional<double> seconds;
    std::optional<double> tflops;
    std::optional<double> loss;
    /// The log marks it so.
    bool warmup = false;
  };

  explicit TrainingLedger(int64_t warmup_steps) : warmup_steps_(warmup_steps) {}

  /// The next step is known to be an attempt's first. Of several starts before it, the first with a time
  /// counts.
  void start(When time);
  void loaded_checkpoint(int64_t step);
  /// `step` is past the attempt's last.
  void step(const Step& step, When time);
  void begin_save(When time);
  void end_save(std::optional<int64_t> step, std::optional<double> seconds, When time);
  void end_training(When time);
  /// Ends the attempt at `time`, or else at its last event.
  void interrupt(When time);

  /// Of the current attempt.
  bool has_steps() const { return attempt_.last_step.has_value(); }
  int64_t last_step() const { return attempt_.last_step.value_or(0); }
  When first_step_time() const { return attempt_.first_step_time; }
  When last_step_time() const { return attempt_.last_step_time; }
  bool past_warmup() const { return attempt_.past_warmup; }
  bool ended() const { return attempt_.ended; }

  std::optional<double> mean_step_seconds() const;
  int64_t largest_step_gap() const { return largest_step_gap_; }
  const TrainingDetails& details() const { return details_; }
  /// Sets the figures and details. The run ended at `end`, or else at its last event.
  void report(When end, Observation& observation);

 private:
  struct Attempt {
    bool start_seen = false;
    When start_time;
    std::optional<int64_t> base_step;
    std::optional<int64_t> last_step;
    When first_step_time;
    When last_step_time;
    When save_began;
    std::optional<int64_t> saved_step;
    When saved_time;
    bool past_warmup = false;
    bool ended = false;
  };
  struct StepTimes {
    Mean printed;
    Mean between_lines;
    std::optional<double> get() const { return printed.get() ? printed.get() : between_lines.get(); }
  };

  void note(When time);
  void first_step(int64_t number, When time);

  int64_t warmup_steps_;
  Attempt attempt_;
  TrainingDetails details_;
  When training_began_;
  When last_event_;
  When interrupted_;
  bool every_step_timed_ = true;
  StepTimes steady_;
  /// Stand in, in this order, where the run ends within its warm-up.
  StepTimes later_warmup_;
  StepTimes first_warmup_;
  Mean tflops_;
  int64_t largest_step_gap_ = 1;
};

}  // namespace muster
