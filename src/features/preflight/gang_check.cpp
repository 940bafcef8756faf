#include "features/preflight/gang_check.h"

#include <fmt/core.h>

#include "base/version.h"
#include "features/preflight/workflow.h"
#include "run/engine/driver.h"
#include "run/engine/no_journal.h"
#include "run/plan/preflight/checks.h"
#include "run/plan/preflight/head_start.h"

namespace muster::preflight {
namespace {

/// Adds what the map knows of the nodes to what the survey found, and returns the real node of each name.
std::map<std::string, std::string> place_members(const SeatedMap& seated, Cluster& cluster) {
  std::map<std::string, std::string> hosts;
  for (size_t i = 0; i < seated.names.size(); ++i) {
    const GangMember& member = seated.map.roster.members[i];
    Node* node = cluster.find(seated.names[i]);
    if (node == nullptr) continue;
    if (node->clique.empty()) node->clique = member.clique;
    node->switches = member.switches;
    node->labels[kHostnameLabel] = hosts[node->name] = member.node.empty() ? member.name : member.node;
    if (!node->not_ready.empty() && member.name != hosts[node->name])
      node->not_ready = fmt::format("pod {}: {}", member.name, node->not_ready);
  }
  return hosts;
}

/// A gang's pods have nowhere to keep a journal.
Run carry_out(Run run, Backend& backend) {
  NoJournal journal;
  return drive(std::move(run), backend, journal, [](auto&&...) {});
}

}  // namespace

GangCheck::Plan GangCheck::plan(Backend& backend) const {
  Arrivals arrivals{gang_.greetings()};
  Run run{.header = {.id = kPreflightCategory, .muster_version = std::string(version())},
          .cluster = backend.inventory()};
  Strings ready = meeting_.testers;
  std::erase_if(ready, [&](const std::string& name) { return !run.cluster.find(name)->not_ready.empty(); });
  backend.open(ready, run.cluster);
  bool any_gpu = false;
  for (const Node& node : run.cluster.nodes()) {
    any_gpu = any_gpu || node.gpus > 0;
    if (!node.not_ready.empty()) arrivals.not_ready[node.name] = node.not_ready;
    // Where GPUs are asked for, finding none says nothing of how many the job has.
    if (node.gpus > 0 || (node.gpus && settings_.device != DeviceKind::kGpu))
      arrivals.gpus[node.name] = *node.gpus;
  }
  const SeatedMap seated = meeting_.seat(arrivals);
  auto hosts = place_members(seated, run.cluster);
  run.header.warnings = seated.warnings;

  const bool falls_back = settings_.device == DeviceKind::kAny && !any_gpu;
  if (falls_back)
    run.header.warnings.emplace_back(
        "no node has an NVIDIA driver with a GPU, so the CPU probe is used: it tests the hosts' network, "
        "and no GPU");
  Cohort base =
      probe_on(falls_back || settings_.device == DeviceKind::kCpu ? DeviceKind::kCpu : DeviceKind::kGpu);
  if (own_environment()["NCCL_MNNVL_ENABLE"] == "0") base.settings.mnnvl = false;
  run.workflows.push_back({plan_preflight(seated.map, seated.names, run.cluster, base, settings_)});
  return {std::move(run), std::move(hosts), seated.map.tree.world_size};
}

void GangCheck::begin_early(PeerWait& peer_wait) {
  Run run;
  try {
    run = plan(peer_wait).run;
  } catch (const std::runtime_error&) {
    // What the missing peers bring may mend it. If not, `finish` meets it again.
    return;
  }
  if (!run.cluster.find(meeting_.self)->not_ready.empty()) return;
  WorkflowSpec& workflow = run.workflows[0].spec;
  workflow = head_start_of(std::move(workflow));
  head_start_ = std::move(carry_out(std::move(run), peer_wait).workflows[0]);
}

PreflightResult GangCheck::finish(Duration spent) {
  auto [run, hosts, ranks] = plan(gang_);
  Workflow& workflow = run.workflows[0];
  if (head_start_)
    workflow.jobs =
        jobs_that_count(head_start_->spec, std::move(head_start_->jobs), workflow.spec, run.cluster);
  say_(fmt::format("checking {} of {}", count_of(ranks, "rank"), meeting_.gang));
  run.header.started = current_time() - spent;
  run.header.deadline = settings_.budget - spent;
  return result_of(carry_out(std::move(run), gang_), settings_, hosts);
}

}  // namespace muster::preflight
