#include "run/engine/preview.h"

#include "run/engine/engine.h"

namespace muster {

void plan_ahead(Run& run) {
  const std::set<std::string> none_lost;
  int round = 0;
  for (Workflow& workflow : run.workflows) {
    const auto planner = make_planner(workflow.spec, run.cluster);
    do {
      std::vector<Trial> trials = planner->next_round({workflow.jobs, none_lost});
      if (trials.empty()) {
        workflow.conclusion.emplace();
        break;
      }
      for (Job& job : make_jobs(workflow.spec, ++round, std::move(trials))) {
        job.result = {.outcome = Outcome::kPassed, .reason = Reason::kPassed, .workload_succeeded = true};
        workflow.jobs.push_back(std::move(job));
      }
    } while (planner->foreseeable());
  }
}

}  // namespace muster
