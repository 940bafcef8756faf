#include "run/engine/pace.h"

#include <algorithm>
#include <cmath>

namespace muster {

void Pace::note(const Job& job) {
  if (!job.result || !job.result->workload_succeeded || !job.trial.test.empty()) return;
  Seen& seen = cohorts_[{job.trial.cohort, job.trial.brief}];
  ++seen.jobs;
  seen.longest = std::max(seen.longest, job.result->ended - job.result->started);
  seen.largest = std::max(seen.largest, job.trial.nodes.size());
}

Duration Pace::allowance(const Trial& trial) const {
  constexpr int kLeastPeers = 2;
  // Room for a part at a quarter of its speed to be measured, and for a launcher to stumble.
  constexpr double kFactor = 4;
  constexpr Duration kSlack = std::chrono::seconds(30);
  const auto found = cohorts_.find({trial.cohort, trial.brief});
  if (found == cohorts_.end() || found->second.jobs < kLeastPeers || !trial.test.empty())
    return Duration::max();
  const Seen& seen = found->second;
  // A node by itself says nothing of how long the network takes.
  if (seen.largest == 1 && trial.nodes.size() > 1) return Duration::max();
  const double growth = static_cast<double>(trial.nodes.size()) / static_cast<double>(seen.largest);
  return kSlack +
         std::chrono::ceil<std::chrono::seconds>(seen.longest * kFactor * std::sqrt(std::max(growth, 1.0)));
}

}  // namespace muster
