#include "backends/kubernetes/cohort_checks.h"

#include "backends/kubernetes/blueprint.h"

namespace muster::kubernetes {

void check_cohort(const RunScope& site, const Cohort& cohort) {
  if (cohort.workload.launch == LaunchKind::kProbe) {
    agent_blueprint(site, cohort, "check", 1, "", "");
    return;
  }
  Strings nodes = cohort.domains[0].nodes;
  const bool alone = cohort.nodes_per_job == 1 || cohort.settings.scale == Scale::kIntraNode;
  nodes.resize(std::min<size_t>(nodes.size(), alone ? 1 : 2));
  const auto command = std::make_shared<Command>(make_command(cohort.workload, {}));
  workload_blueprint(site, {.job = "check", .nodes = nodes, .command = command, .cohort = &cohort}, "");
}

Strings doubts_about_cohort(const RunScope& site, const Cohort& cohort) {
  Strings doubts;
  if (cohort.settings.mnnvl && !site.compute_domains)
    doubts.emplace_back(
        "the cluster has no ComputeDomains, so NVLink between nodes works only if the hosts run IMEX");
  if (!cohort.fabric.empty() && cohort.workload.device != DeviceKind::kCpu && !site.privileged) {
    doubts.emplace_back(
        "the pods lack IPC_LOCK in this unprivileged namespace, so RDMA works only if the runtime lifts the "
        "limit on locked memory");
  }
  return doubts;
}

}  // namespace muster::kubernetes
