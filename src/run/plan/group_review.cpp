#include "run/plan/group_review.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "logs/metrics.h"
#include "run/plan/burn_in_planner.h"
#include "run/plan/diagnosis/findings.h"
#include "run/plan/diagnosis/shortfalls.h"
#include "run/plan/peers.h"

namespace muster {
namespace {

bool is_crash_or_hang(Reason reason) {
  return reason == Reason::kWorkloadFailed || reason == Reason::kJobTimedOut ||
         reason == Reason::kWorkloadStalled;
}

/// Whether some whole group of the cohort has a figure that no threshold covers.
bool has_speed_to_judge(const WorkflowSpec& workflow, size_t cohort, std::span<const Job> jobs) {
  const Cohort& own = workflow.cohorts[cohort];
  const auto is_held = [&](std::string_view metric) { return is_held_to_peers(workflow, own, metric); };
  const auto is_timed = [&](const Job& job) {
    return job.trial.cohort == cohort && job.result && job.result->workload_succeeded &&
           !is_too_brief_to_time(own, job);
  };
  return own.size() > 2 && std::ranges::any_of(jobs, is_timed) && is_held(kBusBandwidth) &&
         is_held(kRailBandwidth) && is_held(kTrainingFlops);
}

}  // namespace

GroupReview::GroupReview(const WorkflowSpec& workflow, const std::map<size_t, diagnosis::Subject>& subjects,
                         const Evidence& evidence)
    : workflow_(workflow), evidence_(evidence) {
  std::set<size_t> diagnosable;
  std::map<const Job*, Setback> found_slow;
  for (const auto& [cohort, subject] : subjects) {
    diagnosable.insert(cohort);
    if (!has_speed_to_judge(workflow, cohort, evidence.jobs)) continue;
    diagnose(cohort, subject, true);
    const diagnosis::Assessment& state = diagnoses_.at(cohort);
    for (const auto& [sample, shortfall] : diagnosis::find_shortfalls(state)) {
      const Job* job = &state.job_of(sample);
      found_slow[job] = {.job = job,
                         .reason = Reason::kSlow,
                         .message = shortfall.message,
                         .expected = shortfall.expected,
                         .slowdown = diagnosis::slowdown_of(std::log(shortfall.expected.healthy) -
                                                            *state.samples[sample].figure),
                         .blameless = !shortfall.among_peers};
    }
  }
  groups_ = record_groups(workflow, evidence.jobs, diagnosable, found_slow);

  std::set<const Job*> bad_jobs;
  for (const GroupRecord& group : groups_) {
    for (const Setback& setback : group.setbacks) bad_jobs.insert(setback.job);
  }
  for (size_t cohort = 0; cohort < workflow.cohorts.size(); ++cohort) find_common_causes(cohort);
  for (const GroupRecord& group : groups_) {
    for (const Setback& setback : group.confirmed) {
      if (!setback.node.empty() && !common_causes_.contains(setback.job))
        faulty_nodes_[setback.node] |= can_spoil_data(setback.reason);
    }
  }
  for (const auto& [cohort, subject] : subjects) {
    if (diagnoses_.contains(cohort) || !needs_locating(cohort)) continue;
    // Under a threshold, speed is looked into only once a group has missed it.
    diagnose(cohort, subject,
             std::ranges::any_of(bad_jobs, [](const Job* job) { return !job->result->violations.empty(); }));
  }
  for (const auto& [cohort, state] : diagnoses_)
    take_findings(state, has_speed_to_judge(workflow, cohort, evidence.jobs) ? nullptr : &bad_jobs);
  give_credit();
}

void GroupReview::diagnose(size_t cohort, const diagnosis::Subject& subject, bool by_speed) {
  const diagnosis::Settings& settings = subject.settings_for(evidence_);
  std::vector<diagnosis::Sample> samples = read_samples(evidence_.jobs, cohort, subject.layout(), settings);
  for (diagnosis::Sample& sample : samples) {
    if (!by_speed) sample.figure.reset();
  }
  diagnoses_.try_emplace(cohort, std::move(samples), subject.layout(), settings, evidence_, cohort);
}

bool GroupReview::needs_locating(size_t cohort) const {
  const auto has_begun = [&](const Job& job) { return job.trial.cohort == cohort && !job.trial.is_users(); };
  return std::ranges::any_of(evidence_.jobs, has_begun) ||
         std::ranges::any_of(groups_, [&](const GroupRecord& group) {
           if (group.trial().cohort != cohort || workflow_.cohorts[cohort].size() < 3 ||
               is_explained(group) || common_cause(group))
             return false;
           const auto unlocated = std::ranges::count(group.setbacks, "", &Setback::node);
           const bool stalled =
               std::ranges::count(group.setbacks, Reason::kWorkloadStalled, &Setback::reason) > 0;
           return stalled || unlocated > (group.state == GroupRecord::State::kFailed ? 0 : 1);
         });
}

void GroupReview::find_common_causes(size_t cohort) {
  // So many groups failing alike, with none doing better, is not so many faults.
  constexpr size_t kCommonCauseGroups = 3;
  if (workflow_.cohorts[cohort].workload.output == OutputFormat::kNone) return;
  std::vector<const Job*> jobs;
  std::set<Strings> groups;
  for (const Job& job : evidence_.jobs) {
    if (job.trial.cohort != cohort || !job.result || job.result->outcome == Outcome::kCouldNotTest) continue;
    if (!is_crash_or_hang(job.result->reason)) return;
    jobs.push_back(&job);
    if (job.round == jobs[0]->round) groups.insert(job.trial.nodes);
  }
  const bool none_began = std::ranges::all_of(jobs, [&](const Job* job) {
    return job->result->reason == Reason::kJobTimedOut && !job->result->observation.started;
  });
  const bool alike = std::ranges::all_of(
      jobs, [&](const Job* job) { return job->result->reason == jobs[0]->result->reason; });
  for (const Job* job : jobs) {
    if (none_began) {
      common_causes_[job] = {.reason = Reason::kLaunchFailed,
                             .message = jobs[0]->result->message + ", and no job's workload ever began"};
    } else if (alike && groups.size() >= kCommonCauseGroups) {
      common_causes_[job] = {
          .reason = Reason::kCommonCause,
          .message = fmt::format("all {} failed alike, which points at the set-up; the first: {}",
                                 count_of(jobs.size(), "job"), jobs[0]->result->message)};
    }
  }
}

/// With `bad_jobs`, a slow part counts only if it was in one of them.
void GroupReview::take_findings(const diagnosis::Assessment& state, const std::set<const Job*>* bad_jobs) {
  using diagnosis::PartKind;
  const diagnosis::DeviceEvidence devices(state);
  std::vector<Finding> findings;
  for (const diagnosis::Case& one : state.cases) {
    const bool slows = one.best->family.ending == diagnosis::Ending::kRan;
    std::vector<int> reached;
    for (const diagnosis::Exposure& exposure : one.part().exposures) {
      if (state.job_of(exposure.sample).trial.is_users()) reached.push_back(exposure.sample);
    }
    if (one.part().kind == PartKind::kSetup && !slows && one.probability() > diagnosis::kPolicy.likely) {
      for (const int i : one.shown) {
        const Job* job = &state.job_of(i);
        if (is_crash_or_hang(job->result->reason))
          common_causes_[job] = {
              .reason = Reason::kCommonCause,
              .message = "no group like it works, which points at the set-up: " + job->result->message};
      }
    }
    std::vector<Finding> own = findings_of(one, state, devices);
    const auto missed = std::ranges::find_if(
        reached, [&](int i) { return bad_jobs != nullptr && bad_jobs->contains(&state.job_of(i)); });
    if (own.empty() || reached.empty() || (slows && bad_jobs != nullptr && missed == reached.end())) continue;
    for (const int i : reached) {
      reached_[&state.job_of(i)] |= can_spoil_data(own[0].reason);
      if (!state.sound(i)) spoilt_.insert(&state.job_of(i));
    }
    for (Finding& finding : own) {
      if (const JobResult* result = missed != reached.end() ? &*state.job_of(*missed).result : nullptr;
          slows && result != nullptr && !result->violations.empty() && finding.reason == Reason::kSlow) {
        finding.reason = Reason::kValidationFailed;
        finding.message += "; in its own group, " + result->message;
      }
      findings.push_back(std::move(finding));
    }
  }
  add_self_evident(state, findings);
  for (Finding& finding : findings) {
    // What a node's own runs show is more exact, unless it is less grave.
    const auto known = faulty_nodes_.find(finding.name);
    if (known != faulty_nodes_.end() && (known->second || !can_spoil_data(finding.reason))) continue;
    inferred_.push_back(std::move(finding));
  }
  for (const Finding& finding : inferred_) {
    if (state.layout.numbers.contains(finding.name))
      faulty_nodes_[finding.name] |= can_spoil_data(finding.reason);
  }
}

void GroupReview::give_credit() {
  for (const GroupRecord& group : groups_) {
    // In a burn-in the others go on without a faulty node, and keep the load that they have borne.
    const bool is_in_question =
        group.state == GroupRecord::State::kInDoubt || group.state == GroupRecord::State::kFailed;
    if (is_in_question && !is_explained(group) && !workflow_.duration) continue;
    for (const Job* job : group.good) {
      if (spoilt_.contains(job)) continue;
      for (const std::string& node : job->trial.nodes) {
        credits_[node].iterations.insert(job->trial.iteration);
        credits_[node].load += job->trial.duration.value_or(Duration::zero());
      }
    }
  }
}

bool GroupReview::has_lost_node(const GroupRecord& group) const {
  return std::ranges::any_of(group.trial().nodes,
                             [&](const std::string& node) { return evidence_.lost_nodes.contains(node); });
}

bool GroupReview::is_explained(const GroupRecord& group) const {
  const bool wrong_data = std::ranges::count(group.setbacks, Reason::kWrongData, &Setback::reason) > 0;
  const auto explains = [&](const auto& faults, const auto& key) {
    const auto found = faults.find(key);
    return found != faults.end() && (found->second || !wrong_data);
  };
  // A node that dies takes its group's workload down with it, also where that does not run through the
  // agents.
  const auto is_crash = [](const Setback& setback) { return is_crash_or_hang(setback.reason); };
  return (has_lost_node(group) && std::ranges::all_of(group.setbacks, is_crash)) ||
         std::ranges::any_of(group.trial().nodes,
                             [&](const std::string& node) { return explains(faulty_nodes_, node); }) ||
         std::ranges::any_of(group.jobs, [&](const Job* job) { return explains(reached_, job); });
}

std::optional<Untested> GroupReview::common_cause(const GroupRecord& group) const {
  const auto found =
      group.setbacks.empty() ? common_causes_.end() : common_causes_.find(group.setbacks[0].job);
  return found == common_causes_.end() ? std::nullopt : std::optional(found->second);
}

bool GroupReview::is_usable(size_t cohort, const std::string& node) const {
  if (faulty_nodes_.contains(node) || evidence_.lost_nodes.contains(node)) return false;
  const auto state = diagnoses_.find(cohort);
  return state == diagnoses_.end() ||
         !state->second.nodes[state->second.layout.numbers.at(node)].behind_fault;
}

int GroupReview::island_of(size_t cohort, const std::string& node) const {
  const auto state = diagnoses_.find(cohort);
  return state == diagnoses_.end() ? 0 : state->second.nodes[state->second.layout.numbers.at(node)].island;
}

bool GroupReview::has_passed(const std::string& node, int iteration) const {
  const auto credit = credits_.find(node);
  return credit != credits_.end() && credit->second.iterations.contains(iteration);
}

std::optional<Trial> GroupReview::owed_by(const std::string& node) const {
  static const Credit none;
  const Credit& credit = credits_.contains(node) ? credits_.at(node) : none;
  if (workflow_.duration) {
    const Duration segment = next_segment(workflow_, credit.load);
    return segment > Duration::zero() ? std::optional(Trial{.duration = segment}) : std::nullopt;
  }
  int iteration = 1;
  for (const int passed : credit.iterations) iteration += passed == iteration ? 1 : 0;
  return iteration <= workflow_.repeat_count ? std::optional(Trial{.iteration = iteration}) : std::nullopt;
}

}  // namespace muster
