#include "plan/peers.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/statistics.h"
#include "measure/metrics.h"

namespace muster {

Peers::Peers(std::span<const Job> jobs) {
  std::map<Key, std::vector<double>> samples;
  for (const Job& job : jobs) {
    if (!job.result || !job.result->workload_succeeded) continue;
    for (const Figure& figure : job.result->observation.figures)
      samples[key_of(job.trial, figure.metric)].push_back(figure.value);
  }
  for (auto& [key, values] : samples) {
    const Metric* metric = find_metric(std::get<std::string>(key));
    std::ranges::sort(values);
    const double best = metric != nullptr && !metric->higher_is_better ? values.front() : values.back();
    summaries_[key] = {{median_of(values), best}, values.size()};
  }
}

const Peers::Summary* Peers::find(const Trial& trial, const std::string& metric) const {
  const auto found = summaries_.find(key_of(trial, metric));
  return found == summaries_.end() ? nullptr : &found->second;
}

Peers::Key Peers::key_of(const Trial& trial, const std::string& metric) {
  return {trial.cohort, trial.nodes.size(), trial.mnnvl, metric};
}

std::string describe_figure(const Figure& figure) {
  std::string text = fmt::format("{} was {}", figure.metric, format_figure(figure.value));
  if (!figure.site.device.empty()) text += " on " + figure.site.device;
  if (figure.window) text += fmt::format(" in window {}", *figure.window);
  return text;
}

}  // namespace muster
