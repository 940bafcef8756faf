#include "run/plan/planner.h"

#include "run/plan/burn_in_planner.h"
#include "run/plan/cables/cable_retest.h"
#include "run/plan/check_planner.h"
#include "run/plan/diagnosis/diagnosis_planner.h"
#include "run/plan/preflight/preflight_planner.h"
#include "run/plan/retest/retest.h"
#include "run/plan/retest/retest_planner.h"
#include "run/plan/scale_planner.h"

namespace muster {

std::unique_ptr<Planner> make_planner(const WorkflowSpec& workflow, const Cluster& cluster) {
  if (retest::is_retest(workflow) && cables::is_cable_conviction(retest::retest_of(workflow)->conviction))
    return cables::make_cable_retest_planner(workflow, cluster);
  if (retest::is_retest(workflow)) return retest::make_retest_planner(workflow, cluster);
  if (is_check(workflow)) return std::make_unique<CheckPlanner>(workflow);
  if (is_preflight(workflow)) return make_preflight_planner(workflow, cluster);
  if (workflow.scale == Scale::kDiagnose) return make_diagnosis_planner(workflow, cluster);
  if (workflow.duration) return std::make_unique<BurnInPlanner>(workflow, cluster);
  return std::make_unique<ScalePlanner>(workflow, cluster);
}

}  // namespace muster
