#include "run/plan/peers.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/statistics.h"
#include "logs/metrics.h"

namespace muster {

namespace {

struct Samples {
  std::vector<double> values;
  /// What measured the first of them.
  const Strings* nodes = nullptr;
  const Site* site = nullptr;
  bool alone = true;
};

/// The same speed in other units; otherwise itself.
std::string_view twin_of(std::string_view metric) {
  if (metric == kBusBandwidth) return kAlgBandwidth;
  if (metric == kStepTime) return kTrainingFlops;
  return metric == kTrainingFlops ? kStepTime : metric;
}

}  // namespace

Peers::Peers(std::span<const Job> jobs) {
  std::map<Key, Samples> samples;
  for (const Job& job : jobs) {
    if (!job.result || !job.result->workload_succeeded || job.trial.purpose == kRetry || job.trial.adapter)
      continue;
    for (const Figure& figure : job.result->observation.figures) {
      Samples& like =
          samples.try_emplace(key_of(job.trial, figure.metric), Samples{{}, &job.trial.nodes, &figure.site})
              .first->second;
      like.values.push_back(figure.value);
      like.alone = like.alone && like.site->node == figure.site.node &&
                   like.site->device == figure.site.device &&
                   (like.nodes == &job.trial.nodes || *like.nodes == job.trial.nodes);
    }
  }
  for (const auto& [key, own] : samples) {
    std::vector<double> values = own.values;
    for (const auto& [other_key, other] : samples) {
      if (own.alone && nearly_alike(key, other_key))
        values.insert(values.end(), other.values.begin(), other.values.end());
    }
    const Metric* metric = find_metric(key.metric);
    std::ranges::sort(values);
    const double best = metric != nullptr && !metric->higher_is_better ? values.front() : values.back();
    summaries_[key] = {{median_of(values), best}, values, own.alone && values.size() == own.values.size()};
  }
}

bool Peers::nearly_alike(const Key& a, const Key& b) {
  const auto [fewer, more] = std::minmax(a.nodes, b.nodes);
  // Only the bus bandwidth is made to be the same for any number of ranks.
  return a.metric == kBusBandwidth && b.metric == a.metric && b.cohort == a.cohort && b.mnnvl == a.mnnvl &&
         b.brief == a.brief && fewer < more && 4 * fewer >= 3 * more;
}

const Peers::Summary* Peers::find(const Trial& trial, const std::string& metric) const {
  const auto found = summaries_.find(key_of(trial, metric));
  return found == summaries_.end() ? nullptr : &found->second;
}

Peers::Key Peers::key_of(const Trial& trial, const std::string& metric) {
  return {trial.cohort, trial.nodes.size(), trial.mnnvl, trial.brief, trial.ring, metric};
}

bool has_threshold(const Cohort& cohort, std::string_view metric) {
  return cohort.thresholds.contains(std::string(metric)) ||
         cohort.thresholds.contains(std::string(twin_of(metric)));
}

bool is_held_to_peers(const WorkflowSpec& workflow, const Cohort& cohort, std::string_view metric) {
  const auto is_given = [&](std::string_view name) {
    return cohort.settings.thresholds.contains(std::string(name));
  };
  // Played nodes compete for one machine's CPUs.
  const bool is_noise = cohort.workload.device == DeviceKind::kCpu && workflow.played;
  return !is_noise && is_speed(metric) && !is_given(metric) && !is_given(twin_of(metric));
}

uint64_t largest_message(const Cohort& cohort, const Job& job) {
  const Sweep& sweep = job.result->observation.sweep;
  if (!sweep.size_bytes.empty()) return sweep.size_bytes.back();
  // Rails and burn-ins print no sweep.
  return cohort.settings.max_bytes.empty() ? 0 : parse_bytes(cohort.settings.max_bytes);
}

std::optional<CpuTransfer> cpu_transfer_of(const Cohort& cohort, const Job& job, std::string_view metric) {
  if (cohort.workload.device != DeviceKind::kCpu || (metric != kBusBandwidth && metric != kRailBandwidth))
    return std::nullopt;
  const CpuTransfer transfer{largest_message(cohort, job), std::max<size_t>(job.trial.nodes.size(), 2)};
  return transfer.bytes > 0 ? std::optional(transfer) : std::nullopt;
}

double excused_speed(const Cohort& cohort, const Job& job, std::string_view metric, double healthy) {
  const std::optional<CpuTransfer> transfer = cpu_transfer_of(cohort, job, metric);
  return transfer && transfer->is_brief(healthy) ? transfer->least_speed() : HUGE_VAL;
}

bool is_too_brief_to_time(const Cohort& cohort, const Job& job) {
  const std::vector<Figure>& figures = job.result->observation.figures;
  return !figures.empty() && std::ranges::all_of(figures, [&](const Figure& figure) {
    return !is_speed(figure.metric) ||
           figure.value >= excused_speed(cohort, job, figure.metric, figure.value);
  });
}

double tolerance_in(const WorkflowSpec& workflow, const Cohort& cohort, std::string_view metric,
                    size_t nodes) {
  return tolerance_of(metric, {.on_gpus = cohort.workload.device != DeviceKind::kCpu,
                               .nodes = nodes,
                               .worst_window = workflow.duration.has_value()});
}

std::string describe_figure(const Figure& figure) {
  std::string text = fmt::format("{} was {}", figure.metric, format_figure(figure.value));
  if (!figure.site.device.empty()) text += " on " + figure.site.device;
  if (figure.window) text += fmt::format(" in window {}", *figure.window);
  return text;
}

std::string describe_slowness(const Figure& figure, double healthy) {
  return fmt::format("{}, {:.0f}% slower than its peers' {}", describe_figure(figure),
                     100 * (1 - speed_ratio(figure.metric, figure.value, healthy)), format_figure(healthy));
}

}  // namespace muster
