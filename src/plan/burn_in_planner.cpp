#include "plan/burn_in_planner.h"

#include <algorithm>
#include <unordered_map>

#include "plan/attribution.h"
#include "plan/scale_planner.h"

namespace muster {
namespace {

std::unordered_map<std::string, Duration> passed_load(const Evidence& evidence) {
  std::unordered_map<std::string, Duration> load;
  for (const Job& job : evidence.jobs) {
    if (!job.passed()) continue;
    for (const std::string& node : job.trial.nodes)
      load[node] += job.trial.duration.value_or(Duration::zero());
  }
  return load;
}

/// The groups in which a job's nodes go on.
std::vector<Strings> survivors_of(const Job& job, const Evidence& evidence) {
  const std::vector<Culprit>& culprits = job.result->culprits;
  Strings nodes = job.trial.nodes;
  std::erase_if(nodes, [&](const std::string& node) {
    return evidence.lost_nodes.contains(node) ||
           std::ranges::find(culprits, node, &Culprit::node) != culprits.end();
  });
  // A node by itself would pass with a broken network, so none goes on alone, and halving stops at pairs.
  if (nodes.size() == 1 && job.trial.nodes.size() > 1) return {};
  if (job.passed() || !culprits.empty()) return {nodes};
  if (!job.failed() || nodes.size() < 4) return {};
  const auto middle = nodes.begin() + std::ssize(nodes) / 2;
  return {{nodes.begin(), middle}, {middle, nodes.end()}};
}

}  // namespace

/// All nodes run at once here, so those left over join the last group in place of waiting for a round of
/// their own.
std::vector<Trial> BurnInPlanner::first_groups(const Evidence& evidence) const {
  std::vector<Trial> trials;
  for (size_t index = 0; index < workflow_.cohorts.size(); ++index) {
    for (const Domain& domain : workflow_.cohorts[index].domains) {
      Strings nodes = domain.nodes;
      std::erase_if(nodes, [&](const std::string& node) { return evidence.lost_nodes.contains(node); });
      const auto size =
          static_cast<ptrdiff_t>(group_size_among(workflow_, workflow_.cohorts[index], domain, nodes.size()));
      for (auto first = nodes.begin(); size > 0 && first != nodes.end();) {
        const auto last = nodes.end() - first < 2 * size ? nodes.end() : first + size;
        trials.push_back({.nodes = {first, last}, .cohort = index, .domain = domain.name, .iteration = 0});
        first = last;
      }
    }
  }
  return trials;
}

std::vector<Trial> BurnInPlanner::next_round(const Evidence& evidence) const {
  std::vector<Trial> trials = evidence.jobs.empty() ? first_groups(evidence) : std::vector<Trial>();
  for (const Job& job : evidence.jobs) {
    if (job.round != evidence.jobs.back().round) continue;
    for (Strings& nodes : survivors_of(job, evidence)) {
      if (nodes.empty()) continue;
      trials.push_back(job.trial);
      trials.back().nodes = std::move(nodes);
    }
  }
  auto load = passed_load(evidence);
  for (Trial& trial : trials) {
    // A last sliver would be too short to measure, so it is added to the segment before it.
    const Duration remaining = total() - load[trial.nodes[0]];
    trial.duration = remaining < kSegment * 3 / 2 ? remaining : kSegment;
    ++trial.iteration;
  }
  std::erase_if(trials, [](const Trial& trial) { return *trial.duration <= Duration::zero(); });
  return trials;
}

Conclusion BurnInPlanner::conclude(const Evidence& evidence) const {
  auto load = passed_load(evidence);
  return attribute(workflow_, evidence,
                   {.proven = [&](const std::string& node) { return load[node] >= total(); }});
}

}  // namespace muster
