#include "operator/runs/status.h"

#include <fmt/core.h>

#include <algorithm>

#include "operator/runs/status_parts.h"

namespace muster::runs {
namespace {

/// A Workflow's failure for want of a test has a reason of its own, so that nobody takes it for the nodes'.
std::string reason_of(Outcome outcome, const char* passed, const char* failed) {
  return outcome == Outcome::kPassed ? passed : outcome == Outcome::kFailed ? failed : "CouldNotTest";
}

/// The first thing that stood in the way of a test, to go after a summary.
std::string first_obstacle(std::span<const WorkflowVerdict> verdicts) {
  for (const WorkflowVerdict& verdict : verdicts) {
    if (!verdict.conclusion.untested.empty()) return ": " + verdict.conclusion.untested[0].message;
  }
  return "";
}

void set_under_way(ResourceStatus& status, const Workflow& workflow, const Standing& standing,
                   const std::string& blocked) {
  status.fields.set("nodes", Doc::object({{"targeted", standing.passed.size() + standing.failed.size() +
                                                           standing.untested.size()}}));
  if (workflow.jobs.empty()) return set_progress(status, {}, "Pending", "it waits for its turn");
  const int round = workflow.jobs.back().round;
  const auto has_result = [&](const Job& job) { return job.round == round && job.result; };
  set_progress(status, {}, blocked.empty() ? "Running" : "Blocked",
               !blocked.empty()
                   ? blocked
                   : fmt::format("{}, round {}: {} of {} done", workflow.spec.category, round,
                                 std::ranges::count_if(workflow.jobs, has_result),
                                 count_of(std::ranges::count(workflow.jobs, round, &Job::round), "job")));
}

Doc workflow_reference(const kubernetes::RunScope& site, const Workflow& workflow) {
  return Doc::object({{"name", site.name_for(workflow.spec.name)}, {"namespace", site.ns}});
}

Doc category_status(const kubernetes::RunScope& site, const Workflow& workflow,
                    std::optional<Outcome> outcome) {
  const std::string& category = workflow.spec.category;
  const size_t slash = category.find('/');
  const char* going = workflow.jobs.empty() ? "Pending" : "InProgress";
  Doc entry = Doc::object({{"domain", category.substr(0, slash)},
                           {"variant", category.substr(slash + 1)},
                           {"status", !outcome                      ? going
                                      : outcome == Outcome::kPassed ? "Succeeded"
                                                                    : "Failed"},
                           {"workflowRef", workflow_reference(site, workflow)},
                           {"measurements", measurements_of(workflow)}});
  if (outcome) entry.add("result", name_of(*outcome));
  return entry;
}

void set_workload_fields(ResourceStatus& status, const kubernetes::RunScope& site, const Workflow& workflow) {
  status.fields.set("workflowRef", workflow_reference(site, workflow));
  status.fields.set("measurements", measurements_of(workflow));
  if (workflow.spec.cohorts.empty()) return;
  const Cohort& cohort = workflow.spec.cohorts[0];
  status.fields.set("detectedPlatform", cohort.platform);
  status.fields.set("detectedGPUArchitecture", cohort.architecture);
  status.fields.set("resolvedGpusPerNode", cohort.gpus_per_node);
}

void set_job_result(ResourceStatus& status, const Workflow& workflow, const Job& job) {
  constexpr size_t kMostCulprits = 20;
  const JobResult& result = *job.result;
  set_progress(status, result.outcome, std::string(name_of(result.reason)),
               job.passed() ? "it passed" : result.message);
  const bool hardware = job.failed() && !result.culprits.empty() && is_hardware_reason(result.reason);
  set_faults(status, result.violations.empty() ? "" : result.message, hardware ? result.message : "");
  status.fields.set("startTime", format_time(result.started));
  status.fields.set("completionTime", format_time(result.ended));
  Workflow alone{.jobs = {job}};
  alone.spec.cohorts.resize(job.trial.cohort + 1);
  alone.spec.cohorts.back().thresholds = workflow.spec.cohorts[job.trial.cohort].thresholds;
  status.fields.set("measurements", measurements_of(alone));
  if (!result.log_tail.empty()) kube::at(status.fields, {"failureLog", "tail"}) = result.log_tail;
  for (size_t i = 0; job.failed() && i < std::min(result.culprits.size(), kMostCulprits); ++i) {
    const Culprit& culprit = result.culprits[i];
    kube::at(status.fields, {"failedNodes"})
        .push(Doc::object({{"name", culprit.node},
                           {"device", bounded(culprit.device)},
                           {"message", bounded(culprit.message)}}));
  }
}

}  // namespace

void ResourceStatus::write_into(Doc& object, Time now) const {
  Doc whole = fields;
  if (object["status"].has("conditions")) whole.set("conditions", object["status"]["conditions"]);
  whole.set("observedGeneration", object["metadata"]["generation"].integer());
  object.set("status", std::move(whole));
  for (const kube::Condition& condition : conditions) kube::set_condition(object, condition, now);
}

ResourceStatus waiting_status(const std::string& reason, const std::string& message) {
  ResourceStatus status;
  set_progress(status, {}, reason, message);
  return status;
}

ResourceStatus refused_status(const std::string& reason, const std::string& message) {
  ResourceStatus status;
  set_progress(status, Outcome::kCouldNotTest, reason, message);
  set_faults(status, "", "");
  status.fields.set("completionTime", format_time(current_time()));
  return status;
}

ResourceStatus run_status(const kubernetes::RunScope& site, const Run& run, const Verdict& verdict,
                          const Report* report) {
  ResourceStatus status;
  status.fields.set("startTime", format_time(run.header.started));
  const std::string blocked = count_jobs(status, run.workflows);
  if (site.owner["kind"].text() == "WorkloadRun") {
    set_workload_fields(status, site, run.workflows[0]);
  } else {
    for (size_t i = 0; i < run.workflows.size(); ++i) {
      const bool over = report != nullptr || run.workflows[i].conclusion;
      kube::at(status.fields, {"categoryStatuses"})
          .push(category_status(site, run.workflows[i],
                                over ? std::optional(verdict.workflows[i].standing.outcome) : std::nullopt));
    }
  }
  if (report == nullptr) {
    const auto current =
        std::ranges::find_if(run.workflows, [](const Workflow& workflow) { return !workflow.conclusion; });
    set_under_way(status, current == run.workflows.end() ? run.workflows.back() : *current, verdict.standing,
                  blocked);
    status.fields.set("warnings", bounded_list(run.header.warnings));
    return status;
  }
  const Outcome outcome = verdict.standing.outcome;
  const bool unexplained = outcome == Outcome::kCouldNotTest && !run.status.halt;
  set_progress(status, outcome, reason_of(outcome, "AllWorkflowsSucceeded", "WorkflowFailed"),
               report->headline + (unexplained ? first_obstacle(verdict.workflows) : ""));
  set_evidence(status, verdict.standing, run.workflows, verdict.workflows);
  status.fields.set("warnings", bounded_list(report->warnings));
  status.fields.set("nextSteps", bounded_list(report->next_steps));
  status.fields.set("completionTime", format_time(run.status.ended.value_or(current_time())));
  return status;
}

ResourceStatus workflow_status(const Run& run, size_t index, const Verdict& verdict, bool run_is_over) {
  const Workflow& workflow = run.workflows[index];
  const WorkflowVerdict& own = verdict.workflows[index];
  const Standing& standing = own.standing;
  ResourceStatus status;
  const std::string blocked = count_jobs(status, {&workflow, 1});
  status.fields.set("measurements", measurements_of(workflow));
  if (!workflow.jobs.empty() && (workflow.jobs[0].result || workflow.jobs[0].flight)) {
    const Job& first = workflow.jobs[0];
    status.fields.set("startTime", format_time(first.result ? first.result->started : first.flight->started));
  }
  if (!workflow.conclusion && !run_is_over) {
    set_under_way(status, workflow, standing, blocked);
    return status;
  }
  set_progress(
      status, standing.outcome, reason_of(standing.outcome, "JobCompleted", "IterationsFailed"),
      fmt::format("{} passed, {} failed, {} could not be tested{}", count_of(standing.passed.size(), "node"),
                  standing.failed.size(), standing.untested.size(), first_obstacle({&own, 1})));
  set_evidence(status, standing, {&workflow, 1}, {&own, 1});
  status.fields.set("warnings", bounded_list(own.conclusion.warnings));
  Time last;
  for (const Job& job : workflow.jobs) last = std::max(last, job.result ? job.result->ended : Time());
  if (last != Time()) status.fields.set("completionTime", format_time(last));
  return status;
}

ResourceStatus job_status(const kubernetes::RunScope& site, const Workflow& workflow, const Job& job,
                          bool run_is_over) {
  ResourceStatus status;
  status.fields.set("restartCount", std::max(job.attempts - 1, 0));
  if (job.result) {
    set_job_result(status, workflow, job);
  } else if (run_is_over || !job.flight) {
    set_progress(status, Outcome::kCouldNotTest, "NotReached", "the run ended before it did");
  } else {
    const std::string& blocked = job.flight->blocked;
    set_progress(status, {}, blocked.empty() ? "Running" : "Blocked",
                 blocked.empty() ? "it has been launched" : blocked);
    status.fields.set("startTime", format_time(job.flight->started));
    status.fields.set("workloadRef", Doc::object({{"apiGroup", "batch"},
                                                  {"kind", "Job"},
                                                  {"name", site.name_for(job.name, job.attempts)}}));
  }
  return status;
}

}  // namespace muster::runs
