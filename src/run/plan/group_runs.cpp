#include "run/plan/group_runs.h"

#include <algorithm>
#include <cmath>

#include "logs/metrics.h"
#include "model/manifest/workload_run.h"
#include "run/plan/diagnosis/findings.h"
#include "run/plan/peers.h"
#include "run/plan/scale_planner.h"

namespace muster {
namespace {

/// Holds the figures of the user's groups to their peers.
class SpeedCheck {
 public:
  SpeedCheck(const WorkflowSpec& workflow, std::span<const Job> jobs, const std::set<size_t>& diagnosed)
      : workflow_(workflow), peers_(jobs), diagnosed_(diagnosed) {}

  void add_setbacks(const Job& job, std::vector<Setback>& setbacks) {
    // Groups whose paths are not known may differ this much with the switches that they cross.
    constexpr double kPathTolerance = 0.3;
    const Trial& trial = job.trial;
    const Cohort& cohort = workflow_.cohorts[trial.cohort];
    for (const Figure& figure : job.result->observation.figures) {
      const std::string* node = node_at(trial, figure.site);
      const bool left_to_diagnosis =
          node == nullptr && figure.site.device.empty() && diagnosed_.contains(trial.cohort);
      if (left_to_diagnosis || !is_held_to_peers(workflow_, cohort, figure.metric)) continue;
      const Peers::Summary* summary = peers_.find(trial, figure.metric);
      if (summary == nullptr || summary->alone || !(summary->figures.best > 0)) continue;
      auto [known, is_new] = standards_.try_emplace(summary);
      if (is_new) {
        const double tolerance = tolerance_in(workflow_, cohort, figure.metric, trial.nodes.size());
        known->second = standard_among(figure.metric, summary->values,
                                       std::max(tolerance, node == nullptr ? kPathTolerance : 0));
      }
      Standard standard = known->second;
      standard.least = std::min(standard.least, excused_speed(cohort, job, figure.metric, standard.healthy));
      if (standard.is_met_by(figure.value)) continue;
      setbacks.push_back(
          {.job = &job,
           .reason = Reason::kSlow,
           .node = node != nullptr ? *node : "",
           .device = figure.site.device,
           .message = describe_slowness(figure, standard.healthy),
           .expected = ExpectedSpeed{job.name, figure.metric, standard.healthy, standard.least},
           .slowdown = diagnosis::slowdown_of(
               -std::log(speed_ratio(figure.metric, figure.value, standard.healthy)))});
    }
  }

 private:
  const WorkflowSpec& workflow_;
  Peers peers_;
  const std::set<size_t>& diagnosed_;
  std::map<const Peers::Summary*, Standard> standards_;
};

/// A rail can be named even where its node cannot.
std::string only_slow_device(const JobResult& result) {
  if (result.violations.empty()) return "";
  const std::string& first = result.violations[0].figure.site.device;
  const auto is_first = [&](const Violation& violation) { return violation.figure.site.device == first; };
  return std::ranges::all_of(result.violations, is_first) ? first : "";
}

void add_failure(const Job& job, std::vector<Setback>& setbacks) {
  const JobResult& result = *job.result;
  for (const Culprit& culprit : result.culprits)
    setbacks.push_back({&job, result.reason, culprit.node, culprit.device, culprit.message});
  if (!result.culprits.empty()) return;
  setbacks.push_back({&job, result.reason, job.trial.nodes.size() == 1 ? job.trial.nodes[0] : "",
                      only_slow_device(result), result.message});
}

/// The runs of one group in which the same node and device, or the group as a whole, did badly.
struct Streak {
  std::vector<const Setback*> setbacks;
  size_t bad_runs = 0;
  size_t runs_since = 0;
};

std::vector<Streak> streaks_of(const GroupRecord& group, const std::vector<const Job*>& judged) {
  std::map<std::pair<std::string, std::string>, Streak> by_site;
  for (const Setback& setback : group.setbacks) {
    Streak& streak = by_site[{setback.node, setback.device}];
    if (streak.setbacks.empty() || streak.setbacks.back()->job != setback.job) ++streak.bad_runs;
    streak.setbacks.push_back(&setback);
  }
  std::vector<Streak> streaks;
  for (auto& [site, streak] : by_site) {
    // A run that crashed says nothing of a device's speed.
    streak.runs_since = std::ranges::count_if(judged, [last = streak.setbacks.back()->job](const Job* job) {
      return job > last && job->result->workload_succeeded;
    });
    streaks.push_back(std::move(streak));
  }
  return streaks;
}

/// Tells streaks that hiccups could give from those that they could not.
class HiccupTest {
 public:
  void note(const std::vector<Streak>& streaks, size_t runs) {
    ++groups_;
    size_t longest = 0;
    for (const Streak& streak : streaks) longest = std::max(longest, streak.bad_runs);
    for (size_t length = 1; length <= longest; ++length) ++groups_with_[length];
    if (std::ranges::any_of(streaks, [](const Streak& streak) { return streak.runs_since == 0; })) return;
    runs_ += static_cast<double>(runs);
    hiccups_ += static_cast<double>(longest);
  }

  /// The more groups there are, the longer the streak that one of them has by chance.
  bool is_beyond_chance(const Streak& streak, size_t runs, bool on_gpus) const {
    constexpr double kPriorRuns = 100;
    // Of the groups that do so badly, no more than this share may be sound.
    constexpr double kFalseShare = 1.5e-4;
    // Estimates of the share of sound runs that go badly. CPUs are shared with whatever else the host does.
    constexpr double kGpuHiccups = 0.01, kCpuHiccups = 0.04;
    const double rate =
        (hiccups_ + kPriorRuns * (on_gpus ? kGpuHiccups : kCpuHiccups)) / (runs_ + kPriorRuns);
    double chance = 1;
    for (size_t i = 0; i < streak.bad_runs; ++i)
      chance *= rate * static_cast<double>(runs - i) / static_cast<double>(i + 1);
    return streak.bad_runs > 1 && chance * groups_ < kFalseShare * groups_with_.at(streak.bad_runs);
  }

 private:
  double groups_ = 0;
  /// By length, the groups with a streak at least that long.
  std::map<size_t, double> groups_with_;
  /// Of the groups whose latest run was good.
  double runs_ = 0;
  double hiccups_ = 0;
};

/// A hang is no hiccup of the usual kind, and each costs a whole timeout.
bool needs_no_more_runs(const Streak& streak, bool users_verdict) {
  const auto is_final = [&](const Setback* setback) {
    return setback->reason == Reason::kWrongData || diagnosis::convicts_by_itself(*setback->job) ||
           (users_verdict && setback->reason != Reason::kSlow);
  };
  return std::ranges::any_of(streak.setbacks, is_final) ||
         std::ranges::count(streak.setbacks, Reason::kJobTimedOut, &Setback::reason) > 1;
}

bool is_judged(const Job& job) {
  return job.result && job.result->outcome != Outcome::kCouldNotTest &&
         job.result->reason != Reason::kAgentLost;
}

}  // namespace

bool is_users_verdict(const WorkflowSpec& workflow, const Cohort& cohort) {
  return workflow.category == kWorkloadRunCategory || cohort.workload.output == OutputFormat::kNone;
}

std::set<size_t> diagnosable_cohorts(const WorkflowSpec& workflow) {
  std::set<size_t> cohorts;
  for (size_t index = 0; index < workflow.cohorts.size(); ++index) {
    const Cohort& cohort = workflow.cohorts[index];
    if (!is_users_verdict(workflow, cohort) && cohort.size_rule.multiple_of == 1 &&
        group_size(workflow, cohort, cohort.size()) > 1)
      cohorts.insert(index);
  }
  return cohorts;
}

std::vector<GroupRecord> record_groups(const WorkflowSpec& workflow, std::span<const Job> jobs,
                                       const std::set<size_t>& diagnosed,
                                       const std::map<const Job*, Setback>& found_slow) {
  SpeedCheck speed(workflow, jobs, diagnosed);
  std::vector<GroupRecord> groups;
  std::vector<std::vector<const Job*>> judged;
  std::map<std::reference_wrapper<const Strings>, size_t, std::less<Strings>> positions;
  for (const Job& job : jobs) {
    if (!job.trial.is_users()) continue;
    const auto [position, is_new] = positions.emplace(job.trial.nodes, groups.size());
    if (is_new) {
      groups.emplace_back();
      judged.emplace_back();
    }
    GroupRecord& group = groups[position->second];
    group.jobs.push_back(&job);
    if (!is_judged(job)) continue;
    judged[position->second].push_back(&job);
    const size_t before = group.setbacks.size();
    if (job.failed()) add_failure(job, group.setbacks);
    if (job.passed()) speed.add_setbacks(job, group.setbacks);
    if (const auto slow = found_slow.find(&job); slow != found_slow.end() && group.setbacks.size() == before)
      group.setbacks.push_back(slow->second);
    if (group.setbacks.size() == before) group.good.push_back(&job);
  }

  HiccupTest test;
  std::vector<std::vector<Streak>> streaks;
  for (size_t i = 0; i < groups.size(); ++i)
    test.note(streaks.emplace_back(streaks_of(groups[i], judged[i])), judged[i].size());
  for (size_t i = 0; i < groups.size(); ++i) {
    GroupRecord& group = groups[i];
    const Cohort& cohort = workflow.cohorts[group.trial().cohort];
    for (const Streak& streak : streaks[i]) {
      if (needs_no_more_runs(streak, is_users_verdict(workflow, cohort)) ||
          test.is_beyond_chance(streak, judged[i].size(), cohort.workload.device != DeviceKind::kCpu)) {
        for (const Setback* setback : streak.setbacks) group.confirmed.push_back(*setback);
      } else if (streak.runs_since < 2 * streak.bad_runs - 1) {
        group.state = GroupRecord::State::kInDoubt;
      }
    }
    if (!group.confirmed.empty()) {
      group.state = GroupRecord::State::kFailed;
    } else if (!is_judged(*group.jobs.back())) {
      group.state = GroupRecord::State::kObstructed;
    }
  }
  return groups;
}

}  // namespace muster
