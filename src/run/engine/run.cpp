#include "run/engine/run.h"

#include <algorithm>

#include "model/manifest/workload_run.h"
#include "run/plan/retest/retest.h"

namespace muster {

Strings nodes_of(const Run& run) {
  Strings nodes;
  for (const Workflow& workflow : run.workflows) {
    for (const Cohort& cohort : workflow.spec.cohorts)
      std::ranges::move(retest::nodes_used_by(cohort), std::back_inserter(nodes));
  }
  std::ranges::sort(nodes, natural_less);
  nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
  return nodes;
}

bool reached_real_nodes(const RunHeader& header) { return !header.simulated && !header.traits().plays_nodes; }

std::string category_of(const Run& run, const WorkflowSpec& workflow) {
  if (workflow.category != kWorkloadRunCategory) return workflow.category;
  // Lists of categories have commas between them.
  std::string name = run.header.name;
  std::ranges::replace(name, ',', ';');
  return workflow.category + " " + name;
}

std::vector<bool> shared_losses(const Run& run) {
  return run.status.losses.empty() ? std::vector<bool>()
                                   : lost_together(run.status.losses, nodes_of(run).size());
}

}  // namespace muster
