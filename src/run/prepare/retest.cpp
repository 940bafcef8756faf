#include "run/prepare/retest.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/version.h"
#include "run/plan/fleet.h"
#include "run/plan/retest/retest.h"

namespace muster {
namespace {

/// The topology stays as it was, since the test's paths are named by it.
Cluster candidates_now(const Conviction& conviction, const Cluster& earlier, const Cluster& listed,
                       bool described) {
  std::vector<Node> nodes;
  for (const std::string& name : retest::candidates_for(conviction)) {
    const Node* before = earlier.find(name);
    const Node* now = listed.find(name);
    Node& node = nodes.emplace_back(now != nullptr && described ? *now
                                    : before != nullptr         ? *before
                                                                : Node{.name = name});
    node.not_ready = now != nullptr ? now->not_ready : "the inventory no longer lists it";
    // The node may be cordoned because of this very fault.
    if (conviction.names(name)) node.cordoned = false;
    if (before == nullptr) continue;
    node.switches = before->switches;
    node.clique = before->clique;
  }
  return Cluster(std::move(nodes));
}

/// The convicting workflow on those of `names` that can run it now.
WorkflowSpec resolve_again(const Conviction& conviction, WorkflowSpec spec, const Strings& names,
                           const Cluster& cluster) {
  const ConvictingTest& test = *conviction.test;
  Fleet fleet = select_fleet(
      {.target = {.node_names = names}, .expected = {.gpu_product = test.expected_model.value_or("")}},
      cluster);
  Cohort cohort = spec.cohorts.at(test.cohort);
  cohort.gpus_per_node = std::max(cohort.gpus_per_node, test.gpus_per_node);
  const bool on_gpus = cohort.workload.device != DeviceKind::kCpu && cohort.gpus_per_node > 0;
  Strings ready;
  for (const Node* node : fleet.ready) {
    if (on_gpus && node->gpus.value_or(cohort.gpus_per_node) < cohort.gpus_per_node) {
      fleet.excluded.findings.push_back(
          {.kind = FindingKind::kGpu,
           .name = node->name,
           .reason = Reason::kGpuMissing,
           .message = fmt::format("it has {} of {}", *node->gpus, count_of(cohort.gpus_per_node, "GPU"))});
    } else if (on_gpus && !node->busy_gpus.empty()) {
      fleet.excluded.untested.push_back(
          {node->name, Reason::kGpuBusy, "someone else is using " + join(node->busy_gpus, ", ")});
    } else {
      ready.push_back(node->name);
    }
  }
  cohort.domains = {{"", std::move(ready)}};
  spec.cohorts = {std::move(cohort)};
  spec.before_launch = std::move(fleet.excluded);
  return spec;
}

/// For a node that was convicted of dying, not answering is the fault itself.
void confirm_death(const Conviction& conviction, bool was_opened, Conclusion& known) {
  std::erase_if(known.untested, [&](const Untested& node) {
    if (conviction.reason != Reason::kAgentLost || node.name != conviction.name ||
        node.reason != Reason::kNotReady || !(was_opened || contains(node.message, "not responding")))
      return false;
    known.findings.push_back({.name = node.name, .reason = Reason::kAgentLost, .message = node.message});
    return true;
  });
}

}  // namespace

Run open_retest(const Conviction& conviction, const Run& earlier, const std::set<std::string>& avoided,
                Backend& backend, bool described, FabricAdviser* fabric) {
  const Cluster listed = backend.inventory();
  Run run{.header = {.name = earlier.header.name,
                     .muster_version = std::string(version()),
                     .backend = earlier.header.backend,
                     .simulated = backend.simulated()},
          .cluster = candidates_now(conviction, earlier.cluster, listed, described)};
  for (const Node& node : run.cluster.nodes()) {
    if (avoided.contains(node.name) && !conviction.names(node.name))
      run.cluster.find(node.name)->not_ready = "it is convicted too";
  }
  // A new scan shows a link's repair.
  run.cluster.network = described && !listed.network.links.empty() ? listed.network : earlier.cluster.network;
  if (fabric != nullptr) fabric->prepare(run.cluster);
  const auto plan_on = [&](const Strings& names) {
    WorkflowSpec resolved =
        resolve_again(conviction, earlier.workflows.at(conviction.test->workflow).spec, names, run.cluster);
    if (fabric != nullptr) fabric->explain(resolved);
    return retest::make_retest(conviction, std::move(resolved), run.cluster);
  };
  // What an earlier survey found may have been repaired, and the next one will tell.
  for (const Node& node : backend.surveys_nodes() ? run.cluster.nodes() : std::vector<Node>()) {
    Node& unknown = *run.cluster.find(node.name);
    unknown.gpus.reset();
    unknown.gpu_model.clear();
    unknown.busy_gpus.clear();
  }
  WorkflowSpec spec = plan_on(retest::candidates_for(conviction));
  const Strings opened = retest::nodes_used_by(spec.cohorts[0]);
  if (!opened.empty()) {
    backend.open(opened, run.cluster);
    spec = plan_on(opened);
  }
  confirm_death(conviction, contains(opened, conviction.name), spec.before_launch);
  run.workflows.push_back({.spec = std::move(spec)});
  run.header.started = backend.now();
  run.header.queued = backend.queueing();
  return run;
}

}  // namespace muster
