#include "logs/training/training_reader.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <utility>

namespace muster {
namespace {

// A pattern for steps seldom allows for a loss that is not a number, so these are sought in every line.
constexpr std::string_view kBadLoss =
    R"((?:lm loss|reduced_train_loss)[:=] *-?(?i:nan|inf)\b|(?:^|[ |,])loss[:=] *-?(?i:nan)\b|)"
    R"(lm loss value: *-?(?i:nan|inf)\b|number of nan iterations: *[1-9]\d*|found (?:NaN|Inf) in local (?:forward loss|grad norm)|)"
    // Hugging Face's Trainer leaves such losses out of its mean, which is then 0.
    R"('loss': '?(?:nan|0(?:\.0+)?'?, 'grad_norm': '?nan))";
// Megatron leaves such a loss out, and only the gradient shows it. Under fp16's loss scaling an overflow is
// normal, and the step is skipped. With the signs spelt out, the scan seeks words that sound steps lack.
constexpr std::string_view kBadGradient =
    R"(iteration +(\d+)/.*\| loss scale: 1\.0 \| grad norm: (?:nan|inf|-nan|-inf)\b)";
constexpr std::string_view kExitError =
    R"(exits with return code = -?[1-9]\d*|ChildFailedError|failed \(exitcode: -?\d+\)|Exited with exit code [1-9]\d*|)"
    R"(\*\*\* (?:JOB|STEP) [\w.]+ ON [\w.-]+ CANCELLED|exited on signal \d+)";

enum Trouble : size_t { kLossTrouble, kGradientTrouble, kExitTrouble };

const PatternSet& troubles() {
  static const PatternSet patterns = [] {
    PatternSet made;
    made.add(fmt::format("({})", kBadLoss));
    made.add(std::string(kBadGradient));
    made.add(fmt::format("({})", kExitError));
    return made;
  }();
  return patterns;
}

// One scan of a line tells whether any built-in profile, or any of the above, may have a use for it.
const PatternSet& built_in_training_lines() {
  static const PatternSet all = [] {
    PatternSet made = troubles();
    for (const SharedLogProfile& profile : built_in_log_profiles()) {
      if (profile->has(LogEvent::kTrainingStep)) made.add_all(profile->filter);
    }
    return made;
  }();
  return all;
}

}  // namespace

TrainingReader::TrainingReader(JobLog& log, SharedLogProfile profile) : FormatReader(log) {
  if (profile) {
    trackers_.emplace_back(std::move(profile));
    return;
  }
  for (const SharedLogProfile& built_in : built_in_log_profiles()) {
    if (built_in->has(LogEvent::kTrainingStep)) trackers_.emplace_back(built_in);
  }
}

void TrainingReader::set_clock(Time now) {
  for (TrainingTracker& tracker : trackers_) tracker.set_clock(now);
}

void TrainingReader::restarted() {
  exit_error_.clear();
  for (TrainingTracker& tracker : trackers_) tracker.restarted();
}

size_t TrainingReader::best() const {
  const auto fit = [](const TrainingTracker& tracker) {
    return std::pair(tracker.has_steps(), tracker.matched_lines());
  };
  return static_cast<size_t>(std::ranges::max_element(trackers_, {}, fit) - trackers_.begin());
}

bool TrainingReader::read(const Line& line) {
  if (trackers_[0].profile().built_in &&
      (line.nccl_info || built_in_training_lines().candidates(line.text).empty())) {
    for (TrainingTracker& tracker : trackers_) tracker.pass(line);
    return false;
  }
  const size_t matched = trackers_[0].matched_lines();
  for (TrainingTracker& tracker : trackers_) {
    if (!tracker.read(line)) continue;
    exit_error_.clear();
    trailing_steps_ = 0;
    ++steps_read_;
  }
  if (trackers_[0].matched_lines() == matched) read_by_others(line);
  if (trackers_.size() > 1 && trackers_[best()].has_steps()) {
    std::swap(trackers_[best()], trackers_.back());
    others_ = std::exchange(trackers_, {trackers_.back()});
    others_.pop_back();
  }
  if (!line.nccl_info) read_trouble(line);
  return false;
}

void TrainingReader::read_by_others(const Line& line) {
  for (size_t i = 0; i < others_.size(); ++i) {
    if (!others_[i].read(line) || !others_[i].has_steps()) continue;
    trailing_steps_ = i == latest_other_ ? trailing_steps_ + 1 : 1;
    latest_other_ = i;
    ++steps_read_;
  }
}

void TrainingReader::read_trouble(const Line& line) {
  const auto note = [&](std::string message) {
    static const RE2 node(R"(\bnode:? ([\w.-]*\w))", RE2::Latin1);
    static const RE2 device(R"(\b[Dd]evice:? (\d+))", RE2::Latin1);
    Site site{.host = std::string(line.host)};
    RE2::PartialMatch(line.text, node, &site.host);
    if (RE2::PartialMatch(line.text, device, &site.device)) site.device.insert(0, "gpu");
    bad_loss_ = {FailureClass::kWrongData, std::move(site), std::move(message), false, true};
  };
  for (const size_t trouble : troubles().candidates(line.text)) {
    std::string words;
    const bool is_known = trouble == kExitTrouble ? !exit_error_.empty() : bad_loss_.has_value();
    if (is_known || !RE2::PartialMatch(line.text, troubles()[trouble], &words)) continue;
    if (trouble == kLossTrouble) note(fmt::format("the loss is not a number ({})", trim(words)));
    if (trouble == kGradientTrouble) note("the gradient is not a number at step " + words);
    if (trouble == kExitTrouble) exit_error_ = words;
  }
}

Observation TrainingReader::conclude() {
  TrainingTracker& tracker = trackers_.at(best());
  Observation observation{.started = tracker.matched_lines() > 0, .complete = tracker.has_steps()};
  if (!observation.started) return observation;
  tracker.report(observation);
  // Another framework's run has followed. One such step may be only the last one over again, in another form.
  if (trailing_steps_ > 1 && observation.training->finished) {
    observation = {.started = true, .complete = true};
    others_[latest_other_].report(observation);
  }
  observation.training->exit_error = exit_error_.substr(0, Complaints::kMaxMessageBytes);
  if (tracker.saving() && !observation.training->finished) {
    complaints().add_warning(
        FailureClass::kSymptom, {},
        "the log ends while a checkpoint is being saved; slow storage makes the other ranks time out");
  }
  if (const auto step = tracker.bad_loss_step()) {
    bad_loss_ = {FailureClass::kWrongData, bad_loss_ ? bad_loss_->site : Site(),
                 fmt::format("the loss is not a number at step {}", *step), false, true};
  }
  if (bad_loss_) {
    complaints().add(Weight::kBadData, *bad_loss_);
    observation.data_check = DataCheck::kFailed;
  }
  return observation;
}

}  // namespace muster
