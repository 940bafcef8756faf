#include "operator/runs/status_parts.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/encoding.h"
#include "base/hostlist.h"

namespace muster::runs {
namespace {

Doc untested_by_reason(std::span<const WorkflowVerdict> verdicts) {
  std::map<Reason, std::pair<Strings, std::string>> groups;
  for (const WorkflowVerdict& verdict : verdicts) {
    for (const Untested& untested : verdict.conclusion.untested)
      groups.try_emplace(untested.reason, Strings(), untested.message)
          .first->second.first.push_back(untested.name);
  }
  Doc list = Doc::array();
  for (const auto& [reason, group] : groups) {
    list.push(Doc::object({{"nodes", bounded(brief_hostlist(group.first))},
                           {"reason", name_of(reason)},
                           {"message", bounded(group.second)}}));
  }
  return list;
}

}  // namespace

std::string bounded(std::string text) {
  constexpr size_t kLongest = 1000;
  shorten(text, kLongest);
  return text;
}

Doc bounded_list(const Strings& texts) {
  constexpr size_t kMostListed = 20;
  Doc list = Doc::array();
  for (size_t i = 0; i < std::min(texts.size(), kMostListed); ++i) list.push(bounded(texts[i]));
  if (texts.size() > kMostListed) list.push(fmt::format("and {} more", texts.size() - kMostListed));
  return list;
}

void set_progress(ResourceStatus& status, std::optional<Outcome> outcome, const std::string& reason,
                  const std::string& summary) {
  const std::string holds = !outcome ? "InProgress" : outcome == Outcome::kPassed ? "Succeeded" : "Failed";
  for (const char* type : {"InProgress", "Succeeded", "Failed"}) {
    status.conditions.push_back(type == holds ? kube::Condition{type, true, reason, bounded(summary)}
                                              : kube::Condition{type, false, "NotApplicable"});
  }
  constexpr auto kPhases = std::to_array<const char*>({"Passed", "Failed", "CouldNotTest"});
  const bool under_way = reason == "Running" || reason == "Blocked";
  status.fields.set("phase", outcome     ? kPhases[static_cast<size_t>(*outcome)]
                             : under_way ? reason
                                         : "Pending");
  if (outcome) status.fields.set("result", name_of(*outcome));
  status.fields.set("summary", bounded(summary));
}

void set_faults(ResourceStatus& status, const std::string& validation, const std::string& hardware) {
  status.conditions.push_back({"ValidationFailed", !validation.empty(),
                               validation.empty() ? "NoViolation" : "ThresholdViolated",
                               bounded(validation)});
  status.conditions.push_back({"HardwareFailed", !hardware.empty(),
                               hardware.empty() ? "NoPartSingledOut" : "HardwareFailureDetected",
                               bounded(hardware)});
}

bool is_hardware_reason(Reason reason) {
  return reason != Reason::kValidationFailed && reason != Reason::kWorkloadFailed &&
         reason != Reason::kJobTimedOut && reason != Reason::kWorkloadStalled;
}

std::string count_jobs(ResourceStatus& status, std::span<const Workflow> workflows) {
  std::map<std::string, int> counts;
  std::string blocked;
  int rounds = 0;
  for (const Workflow& workflow : workflows) {
    rounds += rounds_of(workflow.jobs);
    for (const Job& job : workflow.jobs) {
      ++counts["planned"];
      if (job.result) {
        ++counts[job.passed() ? "passed" : job.failed() ? "failed" : "couldNotTest"];
      } else if (job.flight) {
        ++counts[job.flight->blocked.empty() ? "running" : "blocked"];
        if (blocked.empty() && !job.flight->blocked.empty())
          blocked = fmt::format("the job on {} is blocked: {}", brief_hostlist(job.trial.nodes),
                                job.flight->blocked);
      }
    }
  }
  Doc& jobs = status.fields.set("jobs", Doc::object());
  for (const char* key : {"planned", "running", "blocked", "passed", "failed", "couldNotTest"})
    jobs.add(key, counts[key]);
  status.fields.set("rounds", rounds);
  return blocked;
}

Doc measurements_of(const Workflow& workflow) {
  constexpr size_t kMostListed = 16;
  Doc list = Doc::array();
  for (const MetricSummary& summary : summarise_metrics(workflow)) {
    if (list.items().size() == kMostListed) break;
    if (!std::isfinite(summary.worst + summary.best)) continue;
    Doc& entry = list.push(Doc::object({{"metric", summary.metric},
                                        {"worst", summary.worst},
                                        {"median", summary.median},
                                        {"best", summary.best}}));
    const std::string& model = workflow.spec.cohorts[summary.cohort].gpu_model;
    if (!model.empty()) entry.add("gpuModel", model);
    if (summary.threshold.empty()) continue;
    entry.add("threshold", summary.threshold.substr(0, 200));
    entry.add("missed", summary.missed);
  }
  return list;
}

void set_evidence(ResourceStatus& status, const Standing& standing, std::span<const Workflow> workflows,
                  std::span<const WorkflowVerdict> verdicts) {
  constexpr size_t kMostFindings = 50;
  status.fields.set(
      "nodes",
      Doc::object({{"targeted", standing.passed.size() + standing.failed.size() + standing.untested.size()},
                   {"passed", standing.passed.size()},
                   {"failed", standing.failed.size()},
                   {"untested", standing.untested.size()}}));
  std::vector<std::pair<const Finding*, const WorkflowSpec*>> findings;
  for (size_t i = 0; i < verdicts.size(); ++i) {
    for (const Finding& finding : verdicts[i].conclusion.findings)
      findings.emplace_back(&finding, &workflows[i].spec);
  }
  std::ranges::stable_sort(findings, std::greater<>(), [](const auto& entry) {
    return std::pair(entry.first->convicted, entry.first->confidence);
  });
  std::string validation;
  std::string hardware;
  Doc list = Doc::array();
  for (const auto& [finding, workflow] : findings) {
    const auto words = [&, of = finding] {
      return fmt::format("{} {}: {}", name_of(of->kind), of->name, of->message);
    };
    if (validation.empty() && finding->reason == Reason::kValidationFailed) validation = words();
    const bool proven = is_hardware_reason(finding->reason) || workflow->scale == Scale::kDiagnose;
    if (hardware.empty() && finding->convicted && proven) hardware = words();
    if (list.items().size() == kMostFindings) continue;
    Doc& entry = list.push(Doc::object({{"kind", name_of(finding->kind)},
                                        {"name", finding->name},
                                        {"reason", name_of(finding->reason)},
                                        {"confidence", finding->confidence},
                                        {"convicted", finding->convicted},
                                        {"message", bounded(finding->message)},
                                        {"category", workflow->category}}));
    if (!finding->device.empty()) entry.add("device", bounded(finding->device));
  }
  if (findings.size() > kMostFindings) status.fields.set("omittedFindings", findings.size() - kMostFindings);
  status.fields.set("findings", std::move(list));
  status.fields.set("untested", untested_by_reason(verdicts));
  set_faults(status, validation, hardware);
}

}  // namespace muster::runs
