#include "run/plan/burn_in_planner.h"

#include <algorithm>
#include <unordered_map>

#include "run/plan/scale_planner.h"

namespace muster {
namespace {

/// The groups in which a group's nodes go on, once it is no longer in doubt.
std::vector<Strings> survivors_of(const GroupRecord& group, const Evidence& evidence) {
  const Strings& all = group.trial().nodes;
  Strings nodes = all;
  std::erase_if(nodes, [&](const std::string& node) {
    return evidence.lost_nodes.contains(node) ||
           std::ranges::count(group.confirmed, node, &Setback::node) > 0 ||
           (group.state == GroupRecord::State::kObstructed &&
            std::ranges::count(group.jobs.back()->result->culprits, node, &Culprit::node) > 0);
  });
  // A node by itself would pass with a broken network, so none goes on alone, and halving stops at pairs.
  if (nodes.empty() || (nodes.size() == 1 && all.size() > 1)) return {};
  if (group.state == GroupRecord::State::kSound || nodes.size() < all.size()) return {nodes};
  if (group.state != GroupRecord::State::kFailed || nodes.size() < 4) return {};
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
  if (!evidence.jobs.empty() && !evidence.jobs.back().trial.is_users())
    return follow_up_.next_round(evidence);
  std::vector<Trial> trials = evidence.jobs.empty() ? first_groups(evidence) : std::vector<Trial>();
  std::unordered_map<std::string, Duration> load;
  for (const GroupRecord& group : record_groups(workflow_, evidence.jobs, diagnosable_cohorts(workflow_))) {
    for (const Job* job : group.good) {
      for (const std::string& node : job->trial.nodes) load[node] += *job->trial.duration;
    }
    const Job& latest = *group.jobs.back();
    if (latest.round != evidence.jobs.back().round) continue;
    const bool is_whole = std::ranges::none_of(
        latest.trial.nodes, [&](const std::string& node) { return evidence.lost_nodes.contains(node); });
    const bool retried = group.state == GroupRecord::State::kInDoubt && is_whole;
    if (retried && !may_retry(group)) continue;
    for (Strings& nodes :
         retried ? std::vector<Strings>(1, latest.trial.nodes) : survivors_of(group, evidence)) {
      trials.push_back(latest.trial);
      trials.back().nodes = std::move(nodes);
      trials.back().purpose = retried ? kRetry : "";
    }
  }
  for (Trial& trial : trials) {
    trial.duration = next_segment(
        workflow_,
        load[std::ranges::min(trial.nodes, {}, [&](const std::string& node) { return load[node]; })]);
    ++trial.iteration;
  }
  std::erase_if(trials, [](const Trial& trial) { return *trial.duration <= Duration::zero(); });
  return trials.empty() ? follow_up_.next_round(evidence) : trials;
}

Duration next_segment(const WorkflowSpec& workflow, Duration load) {
  // A last sliver would be too short to measure, so it is added to the segment before it.
  const Duration remaining = *workflow.duration * workflow.repeat_count - load;
  return remaining < BurnInPlanner::kSegment * 3 / 2 ? remaining : BurnInPlanner::kSegment;
}

}  // namespace muster
