#include "run/plan/preflight/head_start.h"

#include "run/plan/diagnosis/job_samples.h"
#include "run/plan/preflight/check_list.h"

namespace muster {
namespace {

/// Jobs are named after it, so none that is slow to end is taken for one of the final plan's.
constexpr const char* kHeadStart = "head-start";

bool run_alike(const Cohort& one, const Cohort& other) {
  return one.workload.command == other.workload.command && one.thresholds == other.thresholds &&
         one.traffic.kind == other.traffic.kind;
}

}  // namespace

WorkflowSpec head_start_of(WorkflowSpec workflow) {
  workflow.name = kHeadStart;
  return workflow;
}

bool is_head_start(const WorkflowSpec& workflow) { return workflow.name == kHeadStart; }

std::vector<Job> jobs_that_count(const WorkflowSpec& head_start, std::vector<Job> jobs,
                                 const WorkflowSpec& workflow, const Cluster& cluster) {
  const preflight::CheckList check_list(workflow, cluster);
  std::vector<Job> counted;
  for (Job& job : jobs) {
    if (!diagnosis::is_evidence(job) && !diagnosis::convicts_by_itself(job)) continue;
    for (size_t cohort = 0; cohort < workflow.cohorts.size(); ++cohort) {
      if (!run_alike(workflow.cohorts[cohort], head_start.cohorts[job.trial.cohort])) continue;
      const Check* check = check_list.check_of(cohort, job.trial.nodes);
      if (check == nullptr || check->nodes != job.trial.nodes) continue;
      job.trial.cohort = cohort;
      counted.push_back(std::move(job));
      break;
    }
  }
  return counted;
}

}  // namespace muster
