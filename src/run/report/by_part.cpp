// The forms that have an entry for each part.

#include <fmt/core.h>

#include <map>

#include "formats/markup/csv.h"
#include "formats/markup/junit.h"
#include "logs/metrics.h"
#include "run/report/entries.h"
#include "run/report/forms.h"

namespace muster {
namespace {

struct PartResult {
  std::string kind = "node";
  Outcome outcome = Outcome::kPassed;
  Reason reason = Reason::kPassed;
  Strings devices;
  Strings messages;
  /// Of its surest finding.
  double confidence = 0;
  /// By metric, its worst.
  std::map<std::string, double> figures;
};

struct NaturalOrder {
  bool operator()(const std::string& a, const std::string& b) const { return natural_less(a, b); }
};
using PartResults = std::map<std::string, PartResult, NaturalOrder>;

void note_worst_figures(const Workflow& workflow, PartResults& parts) {
  for (const Job& job : workflow.jobs) {
    if (!job.result || !job.result->workload_succeeded) continue;
    for (const Figure& figure : job.result->observation.figures) {
      const std::string* own = node_at(job.trial, figure.site);
      for (const std::string& node : own != nullptr ? Strings{*own} : job.trial.nodes) {
        double& worst = parts[node].figures.try_emplace(figure.metric, figure.value).first->second;
        if (speed_ratio(figure.metric, figure.value, worst) < 1) worst = figure.value;
      }
    }
  }
}

PartResults results_by_part(const Workflow& workflow, const WorkflowVerdict& verdict) {
  PartResults parts;
  for (const std::string& node : verdict.standing.passed) parts[node];
  for (const Untested& untested : verdict.conclusion.untested) {
    parts[untested.name] = {
        .outcome = Outcome::kCouldNotTest, .reason = untested.reason, .messages = {untested.message}};
  }
  for (const Finding& finding : verdict.conclusion.findings) {
    PartResult& part = parts[finding.name];
    if (part.outcome != Outcome::kFailed)
      part = {std::string(name_of(finding.kind)), Outcome::kFailed, finding.reason};
    if (!finding.device.empty() && !contains(part.devices, finding.device))
      part.devices.push_back(finding.device);
    if (!contains(part.messages, finding.message)) part.messages.push_back(finding.message);
    part.confidence = std::max(part.confidence, finding.confidence);
  }
  note_worst_figures(workflow, parts);
  return parts;
}

markup::TestCase case_of(const std::string& name, const PartResult& part) {
  using Result = markup::TestCase::Result;
  Strings figures;
  figures.reserve(part.figures.size());
  for (const auto& [metric, value] : part.figures)
    figures.push_back(fmt::format("{}={}", metric, format_figure(value)));
  return {.name = name,
          .result = part.outcome == Outcome::kPassed   ? Result::kPassed
                    : part.outcome == Outcome::kFailed ? Result::kFailure
                                                       : Result::kError,
          .type = std::string(name_of(part.reason)),
          .message = join(part.messages, "; "),
          .output = join(figures, "\n")};
}

Duration span_of(const Workflow& workflow) {
  Time first = Time::max();
  Time last = Time::min();
  for (const Job& job : workflow.jobs) {
    if (!job.result) continue;
    first = std::min(first, job.result->started);
    last = std::max(last, job.result->ended);
  }
  return first < last ? last - first : Duration();
}

/// A category that was cut short may have no node to show for it, and must still not look passed.
void add_own_result(const Report& report, const Standing& standing, PartResults& parts) {
  if (standing.outcome != Outcome::kCouldNotTest || !standing.untested.empty()) return;
  parts["(the run)"] = {.kind = "run",
                        .outcome = Outcome::kCouldNotTest,
                        .reason = Reason::kInterrupted,
                        .messages = {report.headline}};
}

PartResults results_of(const Report& report, size_t index) {
  PartResults parts = results_by_part(report.run.workflows[index], report.verdict.workflows[index]);
  add_own_result(report, report.verdict.workflows[index].standing, parts);
  return parts;
}

}  // namespace

std::string report_as_junit(const Report& report) {
  const std::vector<Strings> facts = run_facts(report);
  std::vector<markup::TestSuite> suites;
  for (size_t i = 0; i < report.run.workflows.size(); ++i) {
    const Workflow& workflow = report.run.workflows[i];
    markup::TestSuite& suite = suites.emplace_back(
        markup::TestSuite{.name = workflow.spec.name + (report.run.header.simulated ? " (simulated)" : ""),
                          .started = report.run.header.started,
                          .took = span_of(workflow),
                          .properties = {{"category", workflow.spec.category}}});
    for (const Strings& fact : facts) suite.properties.emplace_back(fact[0], fact[1]);
    for (const auto& [name, part] : results_of(report, i)) suite.cases.push_back(case_of(name, part));
  }
  return markup::as_junit(suites);
}

std::string obstacle_as_junit(const std::string& cause) {
  const markup::TestCase run{
      .name = "(the run)", .result = markup::TestCase::Result::kError, .message = cause};
  return markup::as_junit({{.name = "muster", .started = current_time(), .cases = {run}}});
}

std::string report_as_csv(const Report& report) {
  const RunHeader& header = report.run.header;
  Strings heading = {"run",    "simulated", "category", "workflow",   "kind",   "name",
                     "result", "reason",    "device",   "confidence", "message"};
  for (const Metric& metric : kMetrics) heading.emplace_back(metric.name);
  std::string text = markup::csv_row(heading);
  for (size_t i = 0; i < report.run.workflows.size(); ++i) {
    const WorkflowSpec& spec = report.run.workflows[i].spec;
    for (const auto& [name, part] : results_of(report, i)) {
      Strings row = {header.id,
                     header.simulated ? "true" : "false",
                     spec.category,
                     spec.name,
                     part.kind,
                     name,
                     std::string(name_of(part.outcome)),
                     std::string(name_of(part.reason)),
                     join(part.devices, " "),
                     part.outcome == Outcome::kFailed ? fmt::format("{:.4g}", part.confidence) : "",
                     join(part.messages, "; ")};
      for (const Metric& metric : kMetrics) {
        const auto figure = part.figures.find(std::string(metric.name));
        row.push_back(figure == part.figures.end() ? "" : format_figure(figure->second));
      }
      text += markup::csv_row(row);
    }
  }
  return text;
}

}  // namespace muster
