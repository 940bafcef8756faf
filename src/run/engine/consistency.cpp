#include "run/engine/consistency.h"

#include <unordered_map>
#include <unordered_set>

#include "base/error.h"
#include "run/plan/preflight/checks.h"

namespace muster {
namespace {

void require(bool holds, std::string_view part, const std::string& name, std::string_view otherwise) {
  if (!holds) throw InvalidInput("it is damaged: the {} '{}' {}", part, name, otherwise);
}

void check_result(const Job& job) {
  const JobResult& result = *job.result;
  const bool sound = result.workload_succeeded && result.violations.empty() &&
                     result.observation.data_check != DataCheck::kFailed;
  require(job.passed() == (result.reason == Reason::kPassed) && (sound || !job.passed()), "job", job.name,
          "has an outcome that its evidence contradicts");
}

void check_named_parts(const Workflow& workflow) {
  std::unordered_map<std::string_view, const Job*> jobs;
  for (const Job& job : workflow.jobs)
    require(jobs.emplace(job.name, &job).second, "job", job.name, "is there twice");
  for (const Finding& finding : workflow.conclusion->findings) {
    bool took_part = finding.jobs.empty() || !is_in_node(finding.kind);
    for (const std::string& name : finding.jobs) {
      require(jobs.contains(name), "job", name, "is evidence of a finding, and is missing");
      took_part = took_part || contains(jobs.at(name)->trial.nodes, finding.name);
    }
    require(took_part, "node", finding.name, "is blamed for jobs that it was not in");
  }
}

/// Of a workflow whose conclusion names nobody.
void check_pass(const Workflow& workflow) {
  // These planners may find that a failed job was nobody's fault.
  const bool weighs = workflow.spec.scale == Scale::kDiagnose || is_preflight(workflow.spec);
  std::unordered_set<std::string_view> shown;
  for (const Job& job : workflow.jobs) {
    require(weighs || !job.failed(), "job", job.name, "failed, yet its workflow has no finding");
    if (job.passed() || weighs) shown.insert(job.trial.nodes.begin(), job.trial.nodes.end());
  }
  for (const std::string& node : nodes_of(workflow.spec))
    require(shown.contains(node) || is_preflight(workflow.spec), "node", node, "passed, yet no job shows it");
}

}  // namespace

void check_whole(const Run& run) {
  require(!run.workflows.empty(), "run", run.header.name, "has no workflow");
  for (const Workflow& workflow : run.workflows) {
    require(workflow.conclusion || !run.status.ended || run.status.halt, "workflow", workflow.spec.name,
            "has no conclusion, yet the run has finished");
    for (const std::string& node : nodes_of(workflow.spec))
      require(run.cluster.find(node) != nullptr, "node", node, "is to be tested, and is missing");
    for (const Job& job : workflow.jobs) {
      require(job.trial.cohort < workflow.spec.cohorts.size() && !job.trial.nodes.empty(), "job", job.name,
              "belongs to no cohort");
      for (const std::string& node : job.trial.nodes)
        require(run.cluster.find(node) != nullptr, "node", node, "ran a job, and is missing");
      require(job.result || !workflow.conclusion, "job", job.name,
              "has no result, yet its workflow has ended");
    }
  }
  for (const Loss& loss : run.status.losses)
    require(loss.workflow <= run.workflows.size(), "node", loss.node,
            "was lost in a workflow that is missing");
}

void check_format_1_verdicts(const Run& run) {
  for (const Workflow& workflow : run.workflows) {
    for (const Job& job : workflow.jobs) {
      if (job.result) check_result(job);
    }
    if (!workflow.conclusion) continue;
    check_named_parts(workflow);
    // A lost node explains the jobs that it was in, and is no part of the conclusion.
    if (workflow.conclusion->findings.empty() && workflow.conclusion->untested.empty() &&
        run.status.losses.empty())
      check_pass(workflow);
  }
}

}  // namespace muster
