#include "run/plan/scale_planner.h"

#include <algorithm>
#include <unordered_map>

namespace muster {

std::vector<Strings> cut_into_groups(Strings waiting, const Strings& spare, size_t size) {
  if (size == 0 || waiting.empty()) return {};
  const auto step = static_cast<ptrdiff_t>(size);
  if (const ptrdiff_t lacking = step - std::ssize(waiting); lacking > 0)
    waiting.insert(waiting.begin(), spare.end() - lacking, spare.end());
  std::vector<Strings> groups;
  for (auto first = waiting.begin(); waiting.end() - first >= step; first += step)
    groups.emplace_back(first, first + step);
  return groups;
}

size_t group_size(const WorkflowSpec& workflow, const Cohort& cohort, size_t available) {
  const size_t wanted =
      workflow.scale == Scale::kIntraNode ? 1 : cohort.nodes_per_job.value_or(static_cast<int>(available));
  return cohort.size_rule.largest_up_to(std::min(wanted, available));
}

size_t group_size_among(const WorkflowSpec& workflow, const Cohort& cohort, const Domain& domain,
                        size_t left) {
  const size_t size = group_size(workflow, cohort, left);
  return size == 1 && group_size(workflow, cohort, domain.nodes.size()) > 1 ? 0 : size;
}

std::vector<Trial> ScalePlanner::next_round(const Evidence& evidence) const {
  if (!evidence.jobs.empty() && !evidence.jobs.back().trial.purpose.empty())
    return follow_up_.next_round(evidence);
  const int iteration = evidence.jobs.empty() ? 1 : evidence.jobs.back().trial.iteration;
  std::vector<Trial> trials = remaining_trials(evidence, iteration);
  if (trials.empty() && iteration < workflow_.repeat_count)
    trials = remaining_trials(evidence, iteration + 1);
  return trials.empty() ? follow_up_.next_round(evidence) : trials;
}

std::vector<Trial> ScalePlanner::remaining_trials(const Evidence& evidence, int iteration) const {
  std::unordered_map<std::string, bool> passed;
  for (auto job = evidence.jobs.rbegin(); job != evidence.jobs.rend() && job->trial.iteration == iteration;
       ++job) {
    for (const std::string& node : job->trial.nodes) passed.emplace(node, job->passed());
  }
  std::vector<Trial> trials;
  for (size_t index = 0; index < workflow_.cohorts.size(); ++index) {
    const Cohort& cohort = workflow_.cohorts[index];
    for (const Domain& domain : cohort.domains) {
      Strings waiting;
      Strings done;
      for (const std::string& node : domain.nodes) {
        if (!evidence.lost_nodes.contains(node)) (passed.contains(node) ? done : waiting).push_back(node);
      }
      const size_t size = group_size_among(workflow_, cohort, domain, waiting.size() + done.size());
      // Borrow the nearest nodes that passed: one that failed would drag the others down with it.
      std::ranges::stable_partition(done, [&](const std::string& node) { return !passed.at(node); });
      for (Strings& nodes : cut_into_groups(std::move(waiting), done, size))
        trials.push_back(
            {.nodes = std::move(nodes), .cohort = index, .domain = domain.name, .iteration = iteration});
    }
  }
  return trials;
}

}  // namespace muster
