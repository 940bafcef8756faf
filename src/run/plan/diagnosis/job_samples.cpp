#include "run/plan/diagnosis/job_samples.h"

#include <algorithm>
#include <cmath>

#include "logs/metrics.h"
#include "run/plan/peers.h"

namespace muster::diagnosis {
namespace {

void read_speed(const Job& job, const Settings& settings, Sample& sample) {
  // Within one host a CPU's figure is that of whatever else runs there, and would pass for the network's
  // noise.
  if (!settings.on_gpus && sample.size() == 1) return;
  for (const std::string_view metric : {kBusBandwidth, kRailBandwidth, kTrainingFlops}) {
    for (const Figure& figure : job.result->observation.figures) {
      if (figure.metric != metric || !(figure.value > 0) || !std::isfinite(figure.value)) continue;
      sample.figure = std::min(std::log(figure.value), sample.figure.value_or(HUGE_VAL));
      sample.metric = metric;
    }
    if (sample.figure) break;
  }
  if (const auto transfer = cpu_transfer_of(settings.cohort, job, sample.metric)) {
    sample.brief_above = transfer->brief_above();
    sample.excused = transfer->least_speed();
  }
}

}  // namespace

bool convicts_by_itself(const Job& job) {
  if (!job.failed() || job.result->culprits.empty()) return false;
  const Reason reason = job.result->reason;
  return reason == Reason::kDeviceFault || reason == Reason::kWrongData || reason == Reason::kNodeUnhealthy;
}

bool is_evidence(const Job& job) {
  if (!job.result || !job.trial.test.empty() || convicts_by_itself(job)) return false;
  const Reason reason = job.result->reason;
  // A pair's speed is weighed with its route, and an adapter that is not NCCL's usual one may not work.
  if (job.trial.purpose == kRoutedPair && reason != Reason::kWrongData &&
      (job.result->workload_succeeded || job.trial.adapter))
    return false;
  return !is_cut_short(reason) && reason != Reason::kAgentLost && reason != Reason::kNotReached;
}

Sample read_sample(std::span<const Job> jobs, const Job& job, const Layout& layout, const Settings& settings,
                   bool all_to_all) {
  const JobResult& result = *job.result;
  Sample sample{.source = static_cast<int>(&job - jobs.data()),
                .started = result.started,
                .ended = result.ended,
                .round = job.round,
                .shape = {.ring = job.trial.ring, .all_to_all = all_to_all},
                .timed_out = result.reason == Reason::kJobTimedOut,
                .missed = !result.violations.empty()};
  for (const std::string& name : job.trial.nodes) sample.nodes.push_back(layout.numbers.at(name));
  place_sample(sample, layout, job.trial.mnnvl.value_or(settings.nvlink));
  if (result.workload_succeeded) {
    read_speed(job, settings, sample);
    return sample;
  }
  sample.ending = result.reason == Reason::kWrongData ? Ending::kWrongData : Ending::kStopped;
  for (const Culprit& culprit : result.culprits) {
    if (const auto found = layout.numbers.find(culprit.node); found != layout.numbers.end())
      sample.named.push_back(found->second);
  }
  return sample;
}

std::vector<Sample> read_samples(std::span<const Job> jobs, size_t cohort, const Layout& layout,
                                 const Settings& settings) {
  std::vector<Sample> samples;
  for (const Job& job : jobs) {
    if (job.trial.cohort == cohort && is_evidence(job))
      samples.push_back(read_sample(jobs, job, layout, settings, settings.all_to_all));
  }
  relate_samples(samples, layout);
  return samples;
}

}  // namespace muster::diagnosis
