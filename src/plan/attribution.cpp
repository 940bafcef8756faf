#include "plan/attribution.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "plan/hints.h"
#include "plan/host_comparison.h"

namespace muster {
namespace {

/// So many groups failing alike, with none doing better, is not so many faults.
constexpr size_t kCommonCauseGroups = 3;

bool is_crash_or_hang(const Job& job) {
  const Reason reason = job.result->reason;
  return reason == Reason::kWorkloadFailed || reason == Reason::kJobTimedOut ||
         reason == Reason::kWorkloadStalled;
}

/// A rail can be named even where its node cannot.
std::string only_slow_device(const JobResult& result) {
  if (result.violations.empty()) return "";
  const std::string& first = result.violations[0].figure.site.device;
  const auto is_first = [&](const Violation& violation) { return violation.figure.site.device == first; };
  return std::ranges::all_of(result.violations, is_first) ? first : "";
}

class Attribution {
 public:
  Attribution(const WorkflowSpec& workflow, const Evidence& evidence, const AttributionRules& rules)
      : workflow_(workflow), evidence_(evidence), rules_(rules) {}

  Conclusion conclude() {
    for (size_t cohort = 0; cohort < workflow_.cohorts.size(); ++cohort) excuse_common_cause(cohort);
    std::vector<std::pair<const Job*, Strings>> failures;
    for (const Job& job : evidence_.jobs) {
      if (job.failed() && !excused_.contains(&job) && !explained_by_loss(job)) {
        failures.emplace_back(&job, suspects_of(job));
      }
    }
    // Narrow evidence first: a part that is already blamed explains the larger groups that it was in.
    std::ranges::stable_sort(failures, {}, [](const auto& failure) {
      return failure.first->result->culprits.empty() ? failure.second.size() : 0;
    });
    for (const auto& [job, suspects] : failures) blame(*job, suspects);
    std::ranges::stable_sort(conclusion_.findings, natural_less, &Finding::name);
    account_for_the_rest();
    conclusion_.warnings = hints_from(workflow_, evidence_.jobs);
    conclusion_.add(compare_hosts(workflow_, evidence_.jobs));
    return std::move(conclusion_);
  }

 private:
  void excuse_common_cause(size_t cohort) {
    // Where nothing is measured, the exit status is the user's own verdict, as a threshold is.
    if (workflow_.cohorts[cohort].workload.output == OutputFormat::kNone) return;
    std::vector<const Job*> jobs;
    size_t first_round_groups = 0;
    for (const Job& job : evidence_.jobs) {
      if (job.trial.cohort != cohort || !job.result || job.result->outcome == Outcome::kCouldNotTest)
        continue;
      if (!is_crash_or_hang(job)) return;
      jobs.push_back(&job);
      if (job.round == jobs[0]->round) ++first_round_groups;
    }
    const bool none_began = std::ranges::all_of(jobs, [&](const Job* job) {
      return job->result->reason == Reason::kJobTimedOut && !job->result->observation.started;
    });
    const bool alike = std::ranges::all_of(
        jobs, [&](const Job* job) { return job->result->reason == jobs[0]->result->reason; });
    for (const Job* job : jobs) {
      if (none_began) {
        excused_[job] = {.reason = Reason::kLaunchFailed,
                         .message = jobs[0]->result->message + ", and no job's workload ever began"};
      } else if (alike && first_round_groups >= kCommonCauseGroups) {
        excused_[job] = {
            .reason = Reason::kCommonCause,
            .message = fmt::format("all {} failed alike, which points at the set-up; the first: {}",
                                   count_of(jobs.size(), "job"), jobs[0]->result->message)};
      }
    }
  }

  /// A node that dies takes its group's workload down with it, also where that does not run through the
  /// agents.
  bool explained_by_loss(const Job& job) const {
    const auto is_lost = [&](const std::string& node) { return evidence_.lost_nodes.contains(node); };
    return job.result->reason == Reason::kAgentLost ||
           (is_crash_or_hang(job) && job.result->culprits.empty() &&
            std::ranges::any_of(job.trial.nodes, is_lost));
  }

  Strings suspects_of(const Job& job) const {
    Strings suspects = job.trial.nodes;
    if (rules_.cleared)
      std::erase_if(suspects, [&](const std::string& node) { return rules_.cleared(node, job); });
    return suspects.empty() ? job.trial.nodes : suspects;
  }

  void blame(const Job& job, const Strings& suspects) {
    const JobResult& result = *job.result;
    for (const Culprit& culprit : result.culprits) {
      record(job,
             {.kind = kind_of_device(culprit.device),
              .name = culprit.node,
              .reason = result.reason,
              .device = culprit.device,
              .message = culprit.message},
             0);
    }
    const auto explains = [&](const std::string& node) {
      const auto blamed = narrowest_.find(node);
      return blamed != narrowest_.end() && blamed->second < suspects.size();
    };
    if (!result.culprits.empty() || (suspects.size() > 1 && std::ranges::any_of(suspects, explains))) return;
    const std::string device = only_slow_device(result);
    for (const std::string& node : suspects) {
      record(job,
             {.kind = kind_of_device(device),
              .name = node,
              .reason = result.reason,
              .confidence = 1.0 / static_cast<double>(suspects.size()),
              // One that is left when the others have passed elsewhere may still have crossed a bad link.
              .convicted = job.trial.nodes.size() == 1,
              .device = device,
              .message = result.message},
             suspects.size());
    }
  }

  void record(const Job& job, Finding finding, size_t among) {
    narrowest_.emplace(finding.name, among);
    const auto [known, added] = positions_.emplace(std::tuple(finding.name, finding.device, finding.reason),
                                                   conclusion_.findings.size());
    if (added) conclusion_.findings.push_back(std::move(finding));
    Strings& jobs = conclusion_.findings[known->second].jobs;
    if (jobs.empty() || jobs.back() != job.name) jobs.push_back(job.name);
  }

  void account_for_the_rest() {
    std::unordered_map<std::string, const Job*> last_setback;
    for (const Job& job : evidence_.jobs) {
      if (!job.result || job.passed()) continue;
      for (const std::string& node : job.trial.nodes) last_setback[node] = &job;
    }
    for (const std::string& node : nodes_of(workflow_)) {
      if (narrowest_.contains(node) || rules_.proven(node)) continue;
      Untested untested = why_untested(node, last_setback[node]);
      untested.name = node;
      conclusion_.untested.push_back(std::move(untested));
    }
  }

  bool has_lost_all_partners(const std::string& node) const {
    const auto is_gone = [&](const std::string& other) {
      return other == node || evidence_.lost_nodes.contains(other);
    };
    for (const Cohort& cohort : workflow_.cohorts) {
      for (const Domain& domain : cohort.domains) {
        if (domain.nodes.size() > 1 && std::ranges::all_of(domain.nodes, is_gone) &&
            contains(domain.nodes, node))
          return workflow_.scale != Scale::kIntraNode;
      }
    }
    return false;
  }

  Untested why_untested(const std::string& node, const Job* setback) const {
    if (evidence_.lost_nodes.contains(node))
      return {.reason = Reason::kAgentLost, .message = "its agent was lost"};
    if (setback == nullptr && !evidence_.lost_nodes.empty() && has_lost_all_partners(node))
      return {.reason = Reason::kTooFewNodes,
              .message = "the nodes that it could share a group with were lost"};
    if (setback == nullptr)
      return {.reason = Reason::kNotReached, .message = "the run ended before its jobs did"};
    if (const auto excuse = excused_.find(setback); excuse != excused_.end()) return excuse->second;
    const JobResult& result = *setback->result;
    if (!setback->failed()) return {.reason = result.reason, .message = result.message};
    return {.reason = Reason::kGroupFailed, .message = "its group failed because of another node"};
  }

  const WorkflowSpec& workflow_;
  const Evidence& evidence_;
  const AttributionRules& rules_;
  Conclusion conclusion_;
  std::unordered_map<const Job*, Untested> excused_;
  /// For each blamed node, the fewest suspects that it was one of; 0 if it was named.
  std::unordered_map<std::string, size_t> narrowest_;
  std::map<std::tuple<std::string, std::string, Reason>, size_t> positions_;
};

}  // namespace

Conclusion attribute(const WorkflowSpec& workflow, const Evidence& evidence, const AttributionRules& rules) {
  return Attribution(workflow, evidence, rules).conclude();
}

std::string kind_of_device(std::string_view device) {
  if (device.starts_with("gpu")) return "gpu";
  return device.starts_with("mlx") || device.starts_with("rail") ? "nic" : "node";
}

}  // namespace muster
