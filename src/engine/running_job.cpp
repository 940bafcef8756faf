#include "engine/running_job.h"

#include <fmt/core.h>

#include "plan/judge.h"

namespace muster {

RunningJob::RunningJob(JobIndex index, const Cohort& cohort, const Trial& trial, Time now)
    : index_(index),
      cohort_(&cohort),
      started_(now),
      time_allowed_(cohort.timeout + trial.duration.value_or(Duration::zero())),
      reader_(make_output_reader(cohort.workload.output)) {}

void RunningJob::feed(std::string_view output, Time /*now*/) {
  constexpr size_t kTailBytes = 2048;
  reader_->feed(output);
  tail_ += output.substr(output.size() - std::min(output.size(), kTailBytes + 1));
  if (tail_.size() <= kTailBytes) return;
  // Keep whole lines, unless the last one is longer than the tail.
  const size_t cut = tail_.size() - kTailBytes;
  const size_t line_end = tail_.find('\n', cut - 1);
  tail_.erase(0, line_end < tail_.size() - 1 ? line_end + 1 : cut);
}

Time RunningJob::alarm() const {
  return stop_ ? stop_time_ + kStopPatience : started_ + std::min(time_allowed_, by_peers_);
}

std::optional<Stop> RunningJob::overdue(Time now) const {
  const Duration allowed = std::min(time_allowed_, by_peers_);
  if (now < started_ + allowed) return std::nullopt;
  return Stop{Reason::kJobTimedOut,
              fmt::format("the job did not end within {}{}", format_duration(allowed),
                          allowed < time_allowed_ ? ", far longer than its peers took" : "")};
}

bool RunningJob::begin_stop(Stop stop, Time now) {
  if (stop_) return false;
  stop_ = std::move(stop);
  stop_time_ = now;
  return true;
}

JobResult RunningJob::finish(const Trial& trial, const JobEnd& end, Time now) {
  JobResult result = judge_workload(cohort_->workload, trial, end, stop_, reader_->finish());
  result.started = started_;
  result.ended = now;
  if (!result.workload_succeeded) result.log_tail = std::move(tail_);
  return result;
}

}  // namespace muster
