#include "run/history/unknown_test.h"

#include <algorithm>
#include <array>

#include "run/plan/thresholds.h"

namespace muster::history {
namespace {

/// Whether the fault may lie on a node's way to the others.
bool may_need_partners(Reason reason) {
  using enum Reason;
  constexpr std::array kOwnFaults = {kWrongGpuModel, kDeviceFault, kGpuMissing, kNodeUnhealthy, kAgentLost};
  return std::ranges::count(kOwnFaults, reason) == 0;
}

bool would_show(const WorkflowSpec& workflow, const Cohort& cohort, const Domain& domain,
                const Conviction& charge, size_t cluster_size) {
  const bool singly = workflow.scale == Scale::kIntraNode || cohort.nodes_per_job == 1;
  const bool has_partners =
      singly ? !charge.across_nodes : domain.nodes.size() >= std::min<size_t>(2, cluster_size);
  // With fewer, the node is too much of its own reference.
  const bool has_peers = cohort.size() >= std::min<size_t>(3, cluster_size);
  switch (charge.reason) {
    case Reason::kSlow:
      return workflow.scale == Scale::kDiagnose && has_peers;
    case Reason::kValidationFailed:
      return has_partners && (!cohort.thresholds.empty() || !cohort.baseline.references.empty()) &&
             (has_peers || !Thresholds(cohort).read_peers());
    case Reason::kWrongGpuModel:
      return workflow.expected_model && !cohort.gpu_model.empty();
    default:
      return has_partners || !may_need_partners(charge.reason);
  }
}

}  // namespace

bool could_have_shown(const WorkflowSpec& workflow, const Conviction& conviction, size_t cluster_size) {
  for (const Cohort& cohort : workflow.cohorts) {
    for (const Domain& domain : cohort.domains) {
      if (contains(domain.nodes, conviction.name))
        return would_show(workflow, cohort, domain, conviction, cluster_size);
    }
  }
  return false;
}

}  // namespace muster::history
