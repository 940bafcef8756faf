#include "plan/peers.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/statistics.h"
#include "measure/metrics.h"

namespace muster {

namespace {

struct Samples {
  std::vector<double> values;
  /// What measured the first of them.
  const Strings* nodes = nullptr;
  const Site* site = nullptr;
  bool alone = true;
};

}  // namespace

Peers::Peers(std::span<const Job> jobs) {
  std::map<Key, Samples> samples;
  for (const Job& job : jobs) {
    if (!job.result || !job.result->workload_succeeded) continue;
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
    summaries_[key] = {
        {median_of(values), best}, values.size(), own.alone && values.size() == own.values.size()};
  }
}

bool Peers::nearly_alike(const Key& a, const Key& b) {
  const auto [fewer, more] = std::minmax(a.nodes, b.nodes);
  // Only the bus bandwidth is made to be the same for any number of ranks.
  return a.metric == kBusBandwidth && b.metric == a.metric && b.cohort == a.cohort && b.mnnvl == a.mnnvl &&
         fewer < more && 4 * fewer >= 3 * more;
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
