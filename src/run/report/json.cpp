#include "run/report/json.h"

#include "formats/doc/fields.h"
#include "logs/metrics.h"

namespace muster {
namespace {

/// The figures of a job by metric, the worst where there are several.
Doc worst_figures(const Observation& observation) {
  Doc figures = Doc::object();
  for (const Figure& figure : observation.figures) {
    if (!figures.has(figure.metric) ||
        speed_ratio(figure.metric, figure.value, figures[figure.metric].number()) < 1)
      figures.set(figure.metric, figure.value);
  }
  return figures;
}

std::string_view validation_of(const JobResult& result, const Cohort& cohort) {
  if (!result.violations.empty()) return "failed";
  const bool demanded = !cohort.thresholds.empty() || !cohort.baseline.references.empty();
  return result.outcome == Outcome::kPassed && demanded ? "passed" : "not-evaluated";
}

Doc job_as_json(const Report& report, const Workflow& workflow, const Job& job) {
  Doc doc = Doc::object({{"name", job.name},
                         {"round", job.round},
                         {"iteration", job.trial.iteration},
                         {"nodes", to_doc(job.trial.nodes)},
                         {"attempts", job.attempts}});
  const auto add_if = [&](bool wanted, const char* key, const auto& value) {
    if (wanted) doc.add(key, to_doc(value));
  };
  add_if(!job.trial.domain.empty(), "domain", job.trial.domain);
  add_if(!job.trial.purpose.empty(), "purpose", job.trial.purpose);
  add_if(!job.trial.test.empty(), "test", job.trial.test);
  add_if(job.trial.adapter.has_value(), "adapter", job.trial.adapter);
  add_if(job.trial.mnnvl.has_value(), "enableMNNVL", job.trial.mnnvl);
  doc.add("result", name_of(job.result ? job.result->outcome : Outcome::kCouldNotTest));
  doc.add("reason", name_of(job.result ? job.result->reason : Reason::kNotReached));
  if (job.flight && !job.flight->blocked.empty()) doc.add("blocked", job.flight->blocked);
  if (!job.result) return doc;
  const JobResult& result = *job.result;
  const Observation& seen = result.observation;
  add_if(!result.message.empty(), "message", result.message);
  doc.add("workloadSucceeded", result.workload_succeeded);
  doc.add("validation", validation_of(result, workflow.spec.cohorts[job.trial.cohort]));
  doc.add("dataCheck", name_of(seen.data_check));
  doc.add("startTime", format_time(result.started));
  doc.add("durationSeconds", to_seconds(result.ended - result.started));
  doc.add("metrics", worst_figures(seen));
  add_if(seen.figures.size() > doc["metrics"].members().size(), "figures", seen.figures);
  add_if(!result.violations.empty(), "violations", result.violations);
  add_if(!seen.complaints.empty(), "complaints", seen.complaints);
  add_if(!seen.transports.empty(), "transports", seen.transports);
  add_if(seen.training.has_value(), "training", seen.training);
  add_if(!seen.facts.empty(), "facts", seen.facts);
  add_if(result.counters.has_value(), "counters", result.counters);
  add_if(!result.log_tail.empty(), "logTail", result.log_tail);
  const std::string log = report.log_of(job);
  add_if(!log.empty(), "log", log);
  return doc;
}

Doc counts_of(const Standing& standing) {
  return Doc::object(
      {{"targeted", standing.passed.size() + standing.failed.size() + standing.untested.size()},
       {"passed", standing.passed.size()},
       {"failed", standing.failed.size()},
       {"untested", standing.untested.size()}});
}

Doc workflow_as_json(const Report& report, const Workflow& workflow, const Standing& standing) {
  const WorkflowSpec& spec = workflow.spec;
  Doc doc = Doc::object({{"name", spec.name},
                         {"category", spec.category},
                         {"result", name_of(standing.outcome)},
                         {"testScale", name_of(spec.scale)}});
  if (spec.requested_scale) doc.add("requestedScale", name_of(*spec.requested_scale));
  doc.add("nodes", counts_of(standing));
  doc.add("failedNodes", to_doc(standing.failed));
  doc.add("rounds", rounds_of(workflow.jobs));
  Doc& metrics = doc.add("metrics", Doc::array());
  for (const MetricSummary& summary : summarise_metrics(workflow)) {
    Doc& entry = metrics.push(Doc::object({{"metric", summary.metric},
                                           {"gpuModel", spec.cohorts[summary.cohort].gpu_model},
                                           {"worst", summary.worst},
                                           {"median", summary.median},
                                           {"best", summary.best},
                                           {"worstJob", summary.worst_job->name},
                                           {"figures", summary.figures},
                                           {"missed", summary.missed}}));
    if (!summary.threshold.empty()) entry.add("threshold", summary.threshold);
  }
  Doc& jobs = doc.add("jobs", Doc::array());
  for (const Job& job : workflow.jobs) jobs.push(job_as_json(report, workflow, job));
  return doc;
}

template <class Entry>
Doc with_categories(const Report& report, std::vector<Entry> Conclusion::*entries) {
  Doc list = Doc::array();
  for (size_t i = 0; i < report.run.workflows.size(); ++i) {
    for (const Entry& entry : report.verdict.workflows[i].conclusion.*entries) {
      Doc& item = list.push(to_doc(entry));
      item.add("category", report.run.workflows[i].spec.category);
      item.add("workflow", report.run.workflows[i].spec.name);
    }
  }
  return list;
}

}  // namespace

Doc report_as_json(const Report& report) {
  const Run& run = report.run;
  const Standing& standing = report.verdict.standing;
  Doc doc = Doc::object({{"result", name_of(standing.outcome)},
                         {"summary", report.headline},
                         {"simulated", run.header.simulated}});
  doc.add("failedNodes", to_doc(standing.failed));
  doc.add("nextSteps", to_doc(report.next_steps));
  doc.add("findings", with_categories(report, &Conclusion::findings));
  doc.add("untested", with_categories(report, &Conclusion::untested));
  doc.add("warnings", to_doc(report.warnings));
  if (run.status.actions) doc.add("actions", to_doc(*run.status.actions));
  doc.add("nodes", counts_of(standing));
  Doc& about = doc.add("run", Doc::object({{"id", run.header.id},
                                           {"name", run.header.name},
                                           {"state", state_of(report)},
                                           {"backend", run.header.backend},
                                           {"musterVersion", run.header.muster_version},
                                           {"startTime", format_time(run.header.started)}}));
  if (run.status.ended) about.add("endTime", format_time(*run.status.ended));
  if (const auto& queued = run.header.queued)
    about.add("queued", Doc::object({{"seconds", to_seconds(queued->time)}, {"reason", queued->reason}}));
  if (run.status.halt) about.add("halt", to_doc(*run.status.halt));
  Doc& workflows = doc.add("workflows", Doc::array());
  for (size_t i = 0; i < run.workflows.size(); ++i)
    workflows.push(workflow_as_json(report, run.workflows[i], report.verdict.workflows[i].standing));
  return doc;
}

Doc obstacle_as_json(const std::string& cause) {
  Doc doc = Doc::object({{"result", name_of(Outcome::kCouldNotTest)}, {"summary", cause}});
  for (const char* list : {"failedNodes", "nextSteps", "findings", "untested", "warnings", "workflows"})
    doc.add(list, Doc::array());
  return doc;
}

}  // namespace muster
