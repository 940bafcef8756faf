#include "trial.h"

#include <fmt/core.h>

#include <ctime>

#include "backends/sim/sim_backend.h"
#include "model/manifest/manifest.h"
#include "run/engine/driver.h"
#include "run/engine/no_journal.h"
#include "run/engine/verdict.h"
#include "run/plan/diagnosis/assessment.h"
#include "run/plan/resolve.h"

namespace muster::bench {
namespace {

/// The evidence as it was at the end of each round.
std::vector<Evidence> after_each_round(const Workflow& workflow) {
  static const std::set<std::string> none_lost;
  std::vector<Evidence> stages;
  const std::vector<Job>& jobs = workflow.jobs;
  for (size_t end = 1; end <= jobs.size(); ++end) {
    if (end == jobs.size() || jobs[end].round != jobs[end - 1].round)
      stages.push_back({std::span(jobs).first(end), none_lost});
  }
  return stages;
}

}  // namespace

Run diagnose(const Setting& setting) {
  static const Catalog catalog = Catalog::load();
  const Certification certification = read_manifest(
      fmt::format("{{apiVersion: muster.dev/v1alpha1, kind: Certification, metadata: {{name: bench}}, spec: "
                  "{{categories: [{{domain: communication, variant: nccl-all-reduce, options: {{testScale: "
                  "diagnose, minBytes: 16G, {}}}}}]}}}}",
                  setting.options),
      "bench");
  const auto backend = make_sim_backend(setting.description(), "bench");
  Run run{.cluster = backend->inventory()};
  run.workflows.push_back({.spec = resolve_workflows(certification, catalog, run.cluster, false).at(0)});
  NoJournal journal;
  return drive(std::move(run), *backend, journal, [](const Run&, const Changes&, Time) {});
}

Answer answer_of(const Run& run) {
  Answer answer{.rounds = run.workflows[0].jobs.back().round};
  const Verdict verdict = judge_run(run);
  const Conclusion& conclusion = verdict.workflows[0].conclusion;
  for (const Finding& finding : conclusion.findings) answer.accused.insert(finding.name);
  // A node where nothing launches is named without blame, but naming a sound one is still a miss.
  for (const Untested& untested : conclusion.untested) {
    if (untested.reason == Reason::kLaunchFailed) answer.accused.insert(untested.name);
  }
  if (verdict.standing.outcome == Outcome::kCouldNotTest) answer.accused = {""};
  return answer;
}

std::vector<std::pair<std::string, double>> interim_probabilities(const Run& run) {
  using namespace diagnosis;
  const WorkflowSpec& spec = run.workflows[0].spec;
  const Settings settings(spec, spec.cohorts[0]);
  const Layout layout(nodes_of(spec.cohorts[0]), run.cluster, settings);
  std::vector<std::pair<std::string, double>> probabilities;
  for (const Evidence& evidence : after_each_round(run.workflows[0])) {
    const Assessment state(0, layout, settings, evidence);
    for (const Case& one : state.cases) {
      if (one.part().kind == PartKind::kNode)
        probabilities.emplace_back(layout.names[one.part().index], one.probability());
      if (one.part().kind == PartKind::kUplink)
        probabilities.emplace_back(layout.switches[one.part().index].name, one.probability());
    }
  }
  return probabilities;
}

double slowest_planning(const Run& run) {
  double slowest = 0;
  for (const Evidence& evidence : after_each_round(run.workflows[0])) {
    const std::clock_t start = std::clock();
    make_planner(run.workflows[0].spec, run.cluster)->next_round(evidence);
    slowest = std::max(slowest, static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
  }
  return slowest;
}

}  // namespace muster::bench
