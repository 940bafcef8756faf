#include "run/history/baselines.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/statistics.h"
#include "run/plan/baseline.h"

namespace muster::history {
namespace {

std::vector<Baseline::Reference> references_for(const RunRecord& earlier, Trait wanted) {
  const std::set<std::string> passed(earlier.standing.passed.begin(), earlier.standing.passed.end());
  std::vector<Baseline::Reference> references;
  for (const auto& [trait, parts] : earlier.figures) {
    wanted.nodes = trait.nodes;
    wanted.metric = trait.metric;
    if (trait != wanted) continue;
    std::map<std::string, std::vector<double>> by_device;
    for (const auto& [part, value] : parts) {
      if (passed.contains(part.node)) by_device[part.device].push_back(value);
    }
    for (const auto& [device, values] : by_device)
      references.push_back({trait.metric, device, trait.nodes, median_of(values)});
  }
  return references;
}

}  // namespace

void apply_baseline(const RunRecord& earlier, double tolerance, Run& run) {
  bool applied = false;
  for (Workflow& workflow : run.workflows) {
    WorkflowSpec& spec = workflow.spec;
    for (Cohort& cohort : spec.cohorts) {
      const bool diagnosis = spec.scale == Scale::kDiagnose;
      const Baseline baseline{earlier.header.id, tolerance,
                              diagnosis ? std::vector<Baseline::Reference>()
                                        : references_for(earlier, trait_of(run, spec, cohort))};
      if (baseline.references.empty()) {
        spec.before_launch.warnings.push_back(fmt::format(
            "no baseline applies{}: {}", cohort.gpu_model.empty() ? "" : " to " + cohort.gpu_model,
            diagnosis ? "a diagnosis learns the healthy figures from its own runs"
                      : fmt::format("run {} has no figure from like nodes that passed", baseline.run)));
        continue;
      }
      cohort.baseline = baseline;
      applied = true;
    }
  }
  if (applied) return;
  throw InvalidInput(
      "--baseline: run {} has no figure to hold this one to. It takes nodes that passed the same "
      "category, with the same GPUs and maxBytes, and it does not apply to a diagnosis",
      earlier.header.id);
}

}  // namespace muster::history
