#include "run/plan/follow_up.h"

#include <algorithm>
#include <unordered_set>

#include "run/plan/attribution.h"
#include "run/plan/diagnosis/findings.h"
#include "run/plan/fleet_speed.h"
#include "run/plan/hints.h"
#include "run/plan/host_comparison.h"
#include "run/plan/peers.h"
#include "run/plan/scale_planner.h"

namespace muster {
namespace {

using GroupState = GroupRecord::State;

int diagnosis_rounds(std::span<const Job> jobs, size_t cohort) {
  std::set<int> rounds;
  for (const Job& job : jobs) {
    if (job.trial.cohort == cohort && !job.trial.is_users()) rounds.insert(job.round);
  }
  return static_cast<int>(rounds.size());
}

std::vector<Trial> plan_diagnosis(const GroupReview& review, const diagnosis::Assessment& state) {
  const WorkflowSpec& workflow = review.workflow();
  const Cohort& cohort = workflow.cohorts[*state.cohort];
  diagnosis::Round round(state);
  // Until there are small groups to compare with, a retest would not know what to look for.
  if (diagnosis_rounds(state.evidence.jobs, *state.cohort) == 0) add_references(round);
  if (round.empty()) {
    add_retests(round);
    add_device_tests(round, cohort.workload);
    add_references(round);
  }
  std::vector<Trial> trials = std::move(round).take();
  for (Trial& trial : trials) {
    if (workflow.duration && trial.test.empty())
      trial.duration = std::min(*workflow.duration, 2 * cohort.settings.window.value_or(*workflow.duration));
  }
  return trials;
}

class FollowUpRound {
 public:
  explicit FollowUpRound(const GroupReview& review) : review_(review), workflow_(review.workflow()) {}

  std::vector<Trial> plan() {
    // A first retry costs less than the search for a fault that is not there.
    add_retries([&](const GroupRecord& group) {
      return group.setbacks.back().job == group.setbacks[0].job &&
             group.setbacks[0].job == group.jobs.back() &&
             diagnosis_rounds(review_.evidence().jobs, group.trial().cohort) == 0;
    });
    if (trials_.empty()) add_diagnoses();
    if (!trials_.empty()) return std::move(trials_);
    add_retries([](const GroupRecord&) { return true; });
    add_remainders();
    return std::move(trials_);
  }

 private:
  void add(Trial trial) {
    if (std::ranges::any_of(trial.nodes, [&](const std::string& node) { return taken_.contains(node); }))
      return;
    taken_.insert(trial.nodes.begin(), trial.nodes.end());
    trials_.push_back(std::move(trial));
  }

  void add_retries(auto wanted) {
    for (const GroupRecord& group : review_.groups()) {
      if (group.state != GroupState::kInDoubt || review_.is_explained(group) ||
          review_.has_lost_node(group) || review_.common_cause(group))
        continue;
      if (!may_retry(group) || !wanted(group)) continue;
      Trial trial = group.setbacks.back().job->trial;
      trial.purpose = kRetry;
      add(std::move(trial));
    }
  }

  void add_diagnoses() {
    for (const auto& [cohort, state] : review_.diagnoses()) {
      if (diagnosis_rounds(state.evidence.jobs, cohort) < state.settings.max_rounds)
        std::ranges::move(plan_diagnosis(review_, state), std::back_inserter(trials_));
    }
  }

  /// The nodes that lack a pass only because of a faulty part or a hiccup in their groups.
  std::unordered_set<std::string_view> nodes_to_regroup() const {
    std::unordered_set<std::string_view> nodes;
    for (const GroupRecord& group : review_.groups()) {
      const bool users_verdict = is_users_verdict(workflow_, workflow_.cohorts[group.trial().cohort]);
      const bool is_over =
          (group.state == GroupState::kSound || (review_.is_explained(group) && !users_verdict)) &&
          !review_.has_lost_node(group);
      // A node is judged by the latest group that it ran in.
      for (const std::string& node : group.trial().nodes) {
        if (is_over) {
          nodes.insert(node);
        } else {
          nodes.erase(node);
        }
      }
    }
    return nodes;
  }

  void add_remainders() {
    const std::unordered_set<std::string_view> regrouped = nodes_to_regroup();
    std::set<std::pair<Strings, int>> tried;
    for (const GroupRecord& group : review_.groups()) {
      for (const Job* job : group.jobs) {
        if (job->trial.purpose == kRemainder) tried.emplace(job->trial.nodes, job->trial.iteration);
      }
    }
    for (size_t index = 0; index < workflow_.cohorts.size(); ++index) {
      for (const Domain& domain : workflow_.cohorts[index].domains) {
        // By island, the nodes that wait and those that can fill up their groups.
        std::map<int, std::pair<Strings, Strings>> islands;
        for (const std::string& node : domain.nodes) {
          if (!review_.is_usable(index, node) || taken_.contains(node) || !regrouped.contains(node)) continue;
          auto& [waiting, done] = islands[review_.island_of(index, node)];
          (review_.owed_by(node) ? waiting : done).push_back(node);
        }
        for (auto& [island, nodes] : islands) {
          auto& [waiting, done] = nodes;
          // A burn-in is too long to repeat on nodes that have had theirs.
          const size_t available = waiting.size() + done.size();
          const size_t size = group_size_among(
              workflow_, workflow_.cohorts[index], domain,
              workflow_.duration ? std::min(available, std::max<size_t>(waiting.size(), 2)) : available);
          for (Strings& group : cut_into_groups(std::move(waiting), done, size)) {
            Trial trial = *review_.owed_by(group.back());
            std::ranges::sort(group, natural_less);
            trial.nodes = std::move(group);
            trial.cohort = index;
            trial.domain = domain.name;
            trial.purpose = kRemainder;
            if (!tried.contains({trial.nodes, trial.iteration})) add(std::move(trial));
          }
        }
      }
    }
  }

  const GroupReview& review_;
  const WorkflowSpec& workflow_;
  std::unordered_set<std::string> taken_;
  std::vector<Trial> trials_;
};

/// The cohorts in which some speed had another to be compared with.
std::set<size_t> compared_cohorts(const GroupReview& review) {
  std::set<size_t> cohorts;
  const Peers peers(review.evidence().jobs);
  for (const Job& job : review.evidence().jobs) {
    if (!job.result || cohorts.contains(job.trial.cohort)) continue;
    for (const Figure& figure : job.result->observation.figures) {
      const Peers::Summary* summary = peers.find(job.trial, figure.metric);
      if (summary != nullptr && !summary->alone &&
          is_held_to_peers(review.workflow(), review.workflow().cohorts[job.trial.cohort], figure.metric))
        cohorts.insert(job.trial.cohort);
    }
  }
  return cohorts;
}

}  // namespace

bool may_retry(const GroupRecord& group) {
  constexpr ptrdiff_t kMostRetriesInARow = 12;
  const auto asked_for = std::find_if(group.jobs.rbegin(), group.jobs.rend(),
                                      [](const Job* job) { return job->trial.purpose != kRetry; });
  return asked_for - group.jobs.rbegin() < kMostRetriesInARow;
}

FollowUp::FollowUp(const WorkflowSpec& workflow, const Cluster& cluster) : workflow_(workflow) {
  for (const size_t cohort : diagnosable_cohorts(workflow))
    subjects_.try_emplace(cohort, workflow, cohort, cluster);
}

std::vector<Trial> FollowUp::next_round(const Evidence& evidence) const {
  const GroupReview review(workflow_, subjects_, evidence);
  return FollowUpRound(review).plan();
}

Conclusion FollowUp::conclude(const Evidence& evidence) const {
  const GroupReview review(workflow_, subjects_, evidence);
  Conclusion conclusion = attribute(review);
  Conclusion doubts{.findings = conclusion.findings};
  for (const auto& [cohort, state] : review.diagnoses()) {
    const bool finished = plan_diagnosis(review, state).empty();
    add_suspicions(state, finished, doubts);
    for (const std::string& node : finished ? Strings() : state.layout.names) {
      if (state.nodes[state.layout.numbers.at(node)].on(diagnosis::Path::kNetwork).small_runs == 0)
        doubts.untested.push_back({node, Reason::kNotReached, "the run ended before its speed was judged"});
    }
  }
  doubts.findings.clear();
  conclusion.add(doubts);
  for (const auto& [cohort, subject] : subjects_) {
    const diagnosis::Layout& layout = subject.layout();
    if (left_uplinks_unloaded(layout,
                              read_samples(evidence.jobs, cohort, layout, subject.settings_for(evidence))))
      conclusion.caveats = {kUplinksUnloaded};
  }
  conclusion.add(judge_fleet_speed(workflow_, evidence.jobs, compared_cohorts(review)));
  conclusion.add({.warnings = hints_from(workflow_, evidence.jobs)});
  conclusion.add(compare_hosts(workflow_, evidence.jobs));
  return conclusion;
}

}  // namespace muster
