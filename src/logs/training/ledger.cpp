#include "logs/training/ledger.h"

#include <algorithm>
#include <utility>

#include "logs/metrics.h"

namespace muster {
namespace {

double time_between(TrainingLedger::When from, TrainingLedger::When to) {
  return from && to ? std::max(*to - *from, 0.0) : 0;
}

}  // namespace

void TrainingLedger::note(When time) { last_event_ = std::max(last_event_, time); }

void TrainingLedger::start(When time) {
  attempt_.start_seen = true;
  if (!attempt_.start_time) attempt_.start_time = time;
  note(time);
}

void TrainingLedger::loaded_checkpoint(int64_t step) {
  attempt_.start_seen = true;
  attempt_.base_step = step;
  if (step > 0) details_.last_checkpoint_step = step;
}

void TrainingLedger::first_step(int64_t number, When time) {
  attempt_.first_step_time = time;
  if (!training_began_) training_began_ = time;
  // With no word of the start, the whole gap since an interruption counts against the run.
  const When began = attempt_.start_time ? attempt_.start_time : interrupted_;
  details_.reschedule_time += time_between(std::exchange(interrupted_, {}), began);
  details_.resume_time += time_between(began, time);
  if (attempt_.base_step) return;
  // An excerpt from the middle of a run has no warm-up.
  const bool resumed = attempt_.start_seen && number > warmup_steps_;
  attempt_.base_step = resumed ? number - 1 : std::min<int64_t>(number - 1, 0);
}

void TrainingLedger::step(const Step& step, When time) {
  const bool first = !has_steps();
  if (first) first_step(step.number, time);
  // The first line covers the first steps, however many lie between lines.
  const bool warmup =
      step.warmup || (warmup_steps_ > 0 &&
                      ((first && attempt_.start_seen) || step.number - *attempt_.base_step <= warmup_steps_));
  StepTimes& times = !warmup ? steady_ : first ? first_warmup_ : later_warmup_;
  if (step.seconds) times.printed.add(*step.seconds);
  if (!first) {
    const int64_t gap = step.number - last_step();
    largest_step_gap_ = std::max(largest_step_gap_, gap);
    if (time && attempt_.last_step_time)
      times.between_lines.add(time_between(attempt_.last_step_time, time), static_cast<double>(gap));
  }
  if (step.tflops > 0.0) tflops_.add(*step.tflops);

  attempt_.past_warmup |= !warmup;
  attempt_.last_step = step.number;
  attempt_.last_step_time = time;
  attempt_.ended = false;
  every_step_timed_ &= time.has_value();
  note(time);
  ++details_.logged_steps;
  details_.last_step = step.number;
  details_.highest_step = std::max(details_.highest_step, step.number);
  if (step.loss) details_.last_loss = step.loss;
}

void TrainingLedger::begin_save(When time) {
  // Every rank may announce the same save.
  if (!attempt_.save_began || attempt_.save_began < attempt_.last_step_time) attempt_.save_began = time;
  note(time);
}

void TrainingLedger::end_save(std::optional<int64_t> step, std::optional<double> seconds, When time) {
  const When began = std::exchange(attempt_.save_began, {});
  const int64_t saved = step.value_or(last_step());
  note(time);
  // Another rank's word of it, or the end of the writing that went on in the background.
  if (attempt_.saved_step >= saved) return;
  attempt_.saved_step = saved;
  attempt_.saved_time = time ? time : last_event_;
  details_.checkpoint_save_time += seconds.value_or(time_between(began, time));
  if (saved > 0) details_.last_checkpoint_step = saved;
}

void TrainingLedger::end_training(When time) {
  attempt_.ended = true;
  note(time);
}

void TrainingLedger::interrupt(When time) {
  if (!time) time = last_event_;
  if (!attempt_.ended) {
    ++details_.interruptions;
    // An attempt that saved nothing loses all that it did since it resumed.
    if (details_.last_checkpoint_step)
      details_.lost_work_time += time_between(std::max(attempt_.saved_time, attempt_.first_step_time), time);
  }
  if (!has_steps() && training_began_) {
    const When began = attempt_.start_time ? attempt_.start_time : interrupted_;
    details_.reschedule_time += time_between(interrupted_, began);
    details_.resume_time += time_between(began, time);
  }
  interrupted_ = training_began_ ? time : When();
  attempt_ = {.start_seen = true};
  note(time);
}

std::optional<double> TrainingLedger::mean_step_seconds() const {
  for (const StepTimes* times : {&steady_, &later_warmup_, &first_warmup_}) {
    if (const auto mean = times->get()) return mean;
  }
  return {};
}

void TrainingLedger::report(When end, Observation& observation) {
  note(end);
  const auto add = [&](std::string_view metric, std::optional<double> value) {
    if (value) observation.figures.push_back({std::string(metric), *value});
  };
  TrainingDetails details = details_;
  // A last attempt that never reached a step.
  if (!has_steps()) details.resume_time += time_between(interrupted_, last_event_);
  const double whole = time_between(training_began_, last_event_);
  if (every_step_timed_ && whole > 0 && details.logged_steps > 1) {
    details.training_time = whole;
    const double scheduled = whole - details.reschedule_time;
    const double useful =
        scheduled - details.lost_work_time - details.resume_time - details.checkpoint_save_time;
    add(kGoodput, scheduled > 0 && useful > 0 ? useful / scheduled : 0);
  }
  add(kStepTime, mean_step_seconds());
  add(kTrainingFlops, tflops_.get());
  details.only_warmup = mean_step_seconds() && !steady_.get();
  observation.training = std::move(details);
}

}  // namespace muster
