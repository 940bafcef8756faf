#include "run/report/render.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/hostlist.h"
#include "base/shell_words.h"
#include "formats/doc/fields.h"
#include "formats/doc/write.h"
#include "formats/markup/text_page.h"
#include "run/engine/engine.h"
#include "run/engine/redactor.h"

namespace muster {
namespace {

Doc cohort_as_json(const Cohort& cohort, const Redactor& redactor) {
  const size_t nodes = cohort.size();
  return Doc::object({{"gpuModel", cohort.gpu_model},
                      {"gpuArchitecture", cohort.architecture},
                      {"platform", cohort.platform},
                      {"fabric", cohort.fabric},
                      {"gpusPerNode", cohort.gpus_per_node},
                      {"nodes", nodes},
                      {"image", redactor.redact(cohort.workload.image)},
                      {"resources", to_doc(cohort.resources)},
                      {"options", redactor.redact_settings(cohort.options)},
                      {"thresholds", to_doc(cohort.thresholds)},
                      {"overrides", to_doc(cohort.overrides)}});
}

/// The backend gets a redacted command, since it may quote and pack the words past recognition. Its answer is
/// redacted again, for what it adds from the cohort, its own flags and this process's variables.
Doc planned_jobs(const Workflow& workflow, const Backend& backend, const Redactor& redactor) {
  std::map<std::pair<size_t, JobShape>, std::shared_ptr<const Command>> commands;
  Doc jobs = Doc::array();
  for (const Job& job : workflow.jobs) {
    auto& command = commands[{job.trial.cohort, shape_of(job.trial)}];
    if (!command)
      command = std::make_shared<Command>(redactor.redact_settings(
          make_command(workflow.spec.cohorts[job.trial.cohort].workload, shape_of(job.trial))));
    Doc& entry = jobs.push(Doc::object({{"name", job.name},
                                        {"round", job.round},
                                        {"iteration", job.trial.iteration},
                                        {"cohort", job.trial.cohort},
                                        {"domain", job.trial.domain},
                                        {"nodes", to_doc(job.trial.nodes)}}));
    if (!job.trial.purpose.empty()) entry.add("purpose", job.trial.purpose);
    const Launch launch{.job = job.name,
                        .round = job.round,
                        .nodes = job.trial.nodes,
                        .command = command,
                        .cohort = &workflow.spec.cohorts[job.trial.cohort]};
    if (std::vector<Doc> objects = backend.objects_of(launch); !objects.empty())
      entry.add("objects", redactor.redact_settings(Doc::array(std::move(objects))));
    Doc& runs = entry.add("runs", Doc::array());
    for (const Invocation& invocation : backend.describe(launch)) {
      runs.push(Doc::object({{"on", invocation.where},
                             {"command", to_doc(redactor.redact_settings(invocation.words))},
                             {"env", to_doc(redactor.redact_settings(invocation.env))}}));
    }
  }
  return jobs;
}

std::string as_assignments(const Doc& map) {
  Strings words;
  for (const auto& [name, value] : map.members()) words.push_back(fmt::format("{}={}", name, value.text()));
  return join(words, " ");
}

/// A script of the catalog would fill the screen, once for each node. The JSON has it whole.
Strings without_scripts(Strings words) {
  for (std::string& word : words) {
    if (word.starts_with("#!") && contains(word, "\n"))
      word = fmt::format("<script of {}>", count_of(std::ranges::count(word, '\n'), "line"));
  }
  return words;
}

void show_cohort(TextPage& page, const Doc& cohort) {
  const std::string model = cohort["gpuModel"].text();
  page.line(2, fmt::format(
                   "{}{}, platform {}", count_of(cohort["nodes"].integer(), "node"),
                   model.empty() ? "" : fmt::format(" with {} x {}", cohort["gpusPerNode"].integer(), model),
                   cohort["platform"].text()));
  Strings options;
  for (const auto& [name, value] : cohort["options"].members()) {
    if (name != "thresholds")
      options.push_back(
          fmt::format("{}={}", name, value.is_object() || value.is_array() ? to_json(value) : value.text()));
  }
  std::vector<Strings> rows = {{"options", join(options, " ")}};
  if (!cohort["image"].text().empty()) rows.push_back({"image", cohort["image"].text()});
  if (!cohort["fabric"].text().empty()) rows.push_back({"fabric", cohort["fabric"].text()});
  for (const char* kind : {"requests", "limits"}) {
    if (!cohort["resources"][kind].members().empty())
      rows.push_back({kind, as_assignments(cohort["resources"][kind])});
  }
  for (const Doc& path : cohort["resources"]["hostPaths"].items()) rows.push_back({"host path", path.text()});
  if (!cohort["overrides"].items().empty())
    rows.push_back({"overrides", join(from_doc<Strings>(cohort["overrides"]), ", ")});
  for (const auto& [metric, expression] : cohort["thresholds"].members())
    rows.push_back({"threshold", fmt::format("{}: {}", metric, expression.text())});
  page.table(4, rows);
}

/// A command is shown where it differs from the job before, since most jobs differ only in their nodes.
void show_planned_jobs(TextPage& page, const Doc& jobs) {
  Strings previous;
  for (const Doc& job : jobs.items()) {
    const std::string rack = job["domain"].text().empty() ? "" : " in " + job["domain"].text();
    const std::string purpose = job.has("purpose") ? " (" + job["purpose"].text() + ")" : "";
    page.line(2, fmt::format("{}: {}{}{}", job["name"].text(),
                             compress_hostlist(from_doc<Strings>(job["nodes"])), rack, purpose));
    for (const Doc& object : job["objects"].items()) {
      page.line(6, fmt::format("creates the {} {}", object["kind"].text(), object["metadata"]["name"].text()),
                TextPage::Style::kFaint);
    }
    Strings lines;
    for (const Doc& run : job["runs"].items()) {
      std::string line = fmt::format("on {}: ", run["on"].text());
      for (const auto& [name, value] : run["env"].members())
        line += fmt::format("{}={} ", name, shell_quote({value.text()}));
      lines.push_back(line + shell_quote(without_scripts(from_doc<Strings>(run["command"]))));
    }
    if (lines == previous) continue;
    for (const std::string& line : lines) page.line(6, line, TextPage::Style::kFaint);
    previous = std::move(lines);
  }
}

}  // namespace

Doc plan_as_json(const Run& run, const Backend& backend) {
  const Redactor redactor(run);
  Doc plan = Doc::object({{"name", run.header.name},
                          {"backend", run.header.backend},
                          {"simulated", run.header.simulated},
                          {"warnings", to_doc(run.header.warnings)}});
  Doc& workflows = plan.add("workflows", Doc::array());
  for (const Workflow& workflow : run.workflows) {
    const WorkflowSpec& spec = workflow.spec;
    Doc& entry = workflows.push(Doc::object({{"name", spec.name},
                                             {"category", spec.category},
                                             {"testScale", name_of(spec.scale)},
                                             {"complete", workflow.conclusion.has_value()}}));
    if (spec.requested_scale) entry.add("requestedScale", name_of(*spec.requested_scale));
    const Doc before_launch = to_doc(spec.before_launch);
    for (const auto& [key, list] : before_launch.members()) entry.add(key, list);
    Doc& cohorts = entry.add("cohorts", Doc::array());
    for (const Cohort& cohort : spec.cohorts) cohorts.push(cohort_as_json(cohort, redactor));
    entry.add("jobs", planned_jobs(workflow, backend, redactor));
  }
  return plan;
}

std::string plan_as_text(const Doc& plan, bool colour) {
  TextPage page(colour);
  page.line(0, fmt::format("{} on the {} backend{} would run:", plan["name"].text(), plan["backend"].text(),
                           plan["simulated"].boolean() ? " (simulated)" : ""));
  for (const Doc& warning : plan["warnings"].items())
    page.line(0, "warning: " + warning.text(), TextPage::Style::kDoubtful);
  for (const Doc& workflow : plan["workflows"].items()) {
    const std::string asked = workflow.has("requestedScale")
                                  ? fmt::format(" ({} was asked for)", workflow["requestedScale"].text())
                                  : "";
    page.heading(fmt::format("{}, {}{}: {}", workflow["category"].text(), workflow["testScale"].text(), asked,
                             count_of(workflow["jobs"].items().size(), "job")));
    for (const Doc& warning : workflow["warnings"].items())
      page.line(2, "warning: " + warning.text(), TextPage::Style::kDoubtful);
    for (const auto& [list, fate] : {std::pair("findings", "fails"), {"untested", "is not tested"}}) {
      for (const Doc& node : workflow[list].items())
        page.line(2, fmt::format("{} {}: {}", node["name"].text(), fate, node["message"].text()),
                  TextPage::Style::kDoubtful);
    }
    for (const Doc& cohort : workflow["cohorts"].items()) show_cohort(page, cohort);
    show_planned_jobs(page, workflow["jobs"]);
    if (!workflow["complete"].boolean()) page.line(2, "Further rounds depend on what this one measures.");
  }
  return page.take();
}

}  // namespace muster
