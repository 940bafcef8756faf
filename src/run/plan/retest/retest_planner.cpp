#include "run/plan/retest/retest_planner.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/hostlist.h"
#include "run/plan/attribution.h"
#include "run/plan/host_comparison.h"
#include "run/plan/retest/retest.h"
#include "run/plan/retest/tally.h"

namespace muster::retest {
namespace {

constexpr const char* kTestPurpose = "retest";
constexpr const char* kControlPurpose = "control";
/// A test that takes less than kShortTest passes this often, however steady the fault was.
constexpr int kLeastPasses = 3;
constexpr Duration kShortTest = std::chrono::minutes(5);
/// Of a control that fails, and of rounds that test nothing.
constexpr int kMostTries = 2;

/// Where a retest stands.
struct Progress {
  std::vector<Trial> next;
  /// Set once nothing more is to run.
  std::optional<Outcome> outcome;
  /// Of the attempt that decides.
  Tally tally;
  /// Why earlier attempts did not.
  std::vector<JobReading> setbacks;
};

class RetestPlanner final : public Planner {
 public:
  RetestPlanner(const WorkflowSpec& workflow, const Cluster& cluster)
      : workflow_(workflow), cluster_(cluster), plan_(*retest_of(workflow)) {}

  std::vector<Trial> next_round(const Evidence& evidence) const override { return review(evidence).next; }

  Conclusion conclude(const Evidence& evidence) const override {
    const Progress progress = review(evidence);
    Conclusion conclusion{.proven = Strings()};
    if (progress.outcome == Outcome::kFailed) conclusion.findings = findings_of(progress.tally);
    add_own_faults(evidence, conclusion);
    JobReading obstacle{.message = "the run ended before its jobs did"};
    if (progress.outcome == Outcome::kFailed)
      obstacle = {.reason = Reason::kGroupFailed, .message = "its group failed"};
    if (progress.outcome == Outcome::kCouldNotTest && !progress.setbacks.empty())
      obstacle = progress.setbacks.back();
    for (const std::string& node : nodes_of(workflow_)) {
      if (std::ranges::count(conclusion.findings, node, &Finding::name) > 0) continue;
      if (progress.outcome == Outcome::kPassed) {
        conclusion.proven->push_back(node);
      } else {
        conclusion.untested.push_back({node, obstacle.reason, obstacle.message});
      }
    }
    if (progress.outcome != Outcome::kPassed) return conclusion;
    for (const JobReading& setback : progress.setbacks)
      conclusion.warnings.push_back(setback.message + "; the test then passed with other nodes");
    if (progress.tally.failures > 0)
      conclusion.warnings.push_back(progress.tally.bad.message + "; it then passed");
    return conclusion;
  }

 private:
  const Conviction& conviction() const { return plan_.conviction; }
  const ConvictingTest& test() const { return *plan_.conviction.test; }

  int passes_needed() const {
    return test().took < kShortTest && !test().duration ? std::max(kLeastPasses, test().passes)
                                                        : test().passes;
  }

  /// A trial's iteration is its attempt's number.
  std::vector<Trial> trials_of(const std::vector<Strings>& groups, int attempt, const char* purpose) const {
    const bool saturates = groups.size() > 1 && plan_.conviction.kind == FindingKind::kUplink &&
                           plan_.conviction.reason == Reason::kSlow;
    return each_of<Trial>(groups, [&](const Strings& group) {
      return Trial{.nodes = group,
                   .iteration = attempt,
                   .mnnvl = test().mnnvl,
                   .ring = test().ring,
                   .duration = test().duration,
                   .test = test().probe_test,
                   .purpose = purpose,
                   .brief = test().brief,
                   .saturates = saturates};
    });
  }

  static std::vector<const Job*> jobs_of(const Evidence& evidence, int attempt, std::string_view purpose) {
    std::vector<const Job*> jobs;
    for (const Job& job : evidence.jobs) {
      if (job.trial.iteration == attempt && job.trial.purpose == purpose && job.result &&
          !is_cut_short(job.result->reason))
        jobs.push_back(&job);
    }
    return jobs;
  }

  static const std::string* lost_in(const Evidence& evidence, const std::vector<Strings>& groups) {
    for (const Strings& group : groups) {
      for (const std::string& node : group) {
        if (evidence.lost_nodes.contains(node)) return &node;
      }
    }
    return nullptr;
  }

  /// After the test has failed. Returns whether that settles the matter or the next round.
  bool consult_control(const Evidence& evidence, int number, Progress& progress) const {
    const Attempt& attempt = plan_.attempts[number - 1];
    const std::vector<const Job*> controls = jobs_of(evidence, number, kControlPurpose);
    const JobReading last = controls.empty() ? JobReading() : read_job(conviction(), *controls.back());
    if (last.outcome == Outcome::kPassed) {
      progress.outcome = Outcome::kFailed;
    } else if (std::ssize(controls) < kMostTries && lost_in(evidence, {attempt.control}) == nullptr) {
      progress.next = trials_of({attempt.control}, number, kControlPurpose);
    } else {
      progress.setbacks.push_back(
          {.reason = Reason::kInconclusive,
           .message = fmt::format("{} do not pass without {} either: {}", brief_hostlist(attempt.control),
                                  conviction().name, last.message)});
      return false;
    }
    return true;
  }

  Progress review(const Evidence& evidence) const {
    Progress progress;
    // Failures that no control has put down to the partners.
    std::optional<Tally> unexplained;
    for (int number = 1; number <= std::ssize(plan_.attempts); ++number) {
      const Attempt& attempt = plan_.attempts[number - 1];
      const Tally& sum = progress.tally =
          tally(conviction(), jobs_of(evidence, number, kTestPurpose), workflow_, cluster_);
      const std::string* lost = lost_in(evidence, attempt.groups);
      if (sum.proves(passes_needed()) || sum.bad.final) {
        progress.outcome = sum.bad.final ? Outcome::kFailed : Outcome::kPassed;
        return progress;
      }
      if (lost != nullptr) {
        progress.setbacks.push_back(
            {.reason = Reason::kGroupFailed, .message = "the agent of " + *lost + " was lost"});
      } else if (sum.condemns() && !attempt.control.empty()) {
        if (consult_control(evidence, number, progress)) return progress;
      } else if (sum.condemns()) {
        unexplained = sum;
        progress.setbacks.push_back(
            {.reason = Reason::kInconclusive,
             .message = fmt::format("with {}, {}", brief_hostlist(attempt.groups[0]), sum.bad.message)});
      } else if (sum.untested >= kMostTries) {
        progress.setbacks.push_back(sum.obstacle);
      } else {
        progress.next = trials_of(attempt.groups, number, kTestPurpose);
        return progress;
      }
    }
    progress.outcome = unexplained ? Outcome::kFailed : Outcome::kCouldNotTest;
    if (unexplained) progress.tally = *unexplained;
    return progress;
  }

  std::vector<Finding> findings_of(const Tally& sum) const {
    const Conviction& part = conviction();
    // The run's verdict names a lost node itself.
    if (sum.bad.reason == Reason::kAgentLost) return {};
    const bool same = sum.bad.reason == part.reason;
    const Finding finding{
        .kind = same || !part.is_of_node() ? part.kind : FindingKind::kNode,
        .name = part.name,
        .reason = sum.bad.reason,
        .confidence = part.confidence,
        .convicted = part.convicted,
        .device = same ? part.device : "",
        .message = fmt::format("it fails the test of run {} in {} of {}: {}", part.run, sum.failures,
                               count_of(sum.failures + static_cast<int>(sum.passes), "run"), sum.bad.message),
        .jobs = sum.failed_jobs};
    std::vector<Finding> findings = {finding};
    for (const std::string& other : part.others) findings.emplace_back(finding).name = other;
    return findings;
  }

  /// What a node's own output proves against it, be it a partner.
  void add_own_faults(const Evidence& evidence, Conclusion& conclusion) const {
    std::vector<Finding> found = compare_hosts(workflow_, evidence.jobs).findings;
    for (const Job& job : evidence.jobs) {
      if (!job.failed() ||
          (job.result->reason != Reason::kWrongData && job.result->reason != Reason::kDeviceFault))
        continue;
      for (const Culprit& culprit : job.result->culprits) {
        found.push_back({.kind = kind_of_device(culprit.device),
                         .name = culprit.node,
                         .reason = job.result->reason,
                         .device = culprit.device,
                         .message = culprit.message,
                         .jobs = {job.name}});
      }
    }
    for (Finding& finding : found) {
      if (std::ranges::count(conclusion.findings, finding.name, &Finding::name) == 0)
        conclusion.findings.push_back(std::move(finding));
    }
  }

  const WorkflowSpec& workflow_;
  const Cluster& cluster_;
  Retest plan_;
};

}  // namespace

std::unique_ptr<Planner> make_retest_planner(const WorkflowSpec& workflow, const Cluster& cluster) {
  return std::make_unique<RetestPlanner>(workflow, cluster);
}

}  // namespace muster::retest
