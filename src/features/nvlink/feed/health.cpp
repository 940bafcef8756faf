#include "features/nvlink/feed/health.h"

#include <algorithm>

#include "base/error.h"
#include "base/hostlist.h"
#include "model/cluster/labels.h"

namespace muster::nvlink {
namespace {

/// Empty if its fabric is in order.
std::string obstacle_of(const Host& host) {
  if (!host.unread.empty()) return "its NVLink fabric cannot be read: " + host.unread;
  if (const std::string faults = host.faults(); !faults.empty())
    return "its NVLink fabric is degraded: " + faults;
  if (host.awaits_reset()) return "it has GPUs that have changed NVLink partition, and wait for a reset";
  const bool unassigned =
      std::ranges::any_of(host.gpus, [](const DomainGpu& gpu) { return gpu.clique == 0; });
  return unassigned && !host.alone ? "it has GPUs in no NVLink partition" : "";
}

bool lacks_links(const Host& host) {
  return !host.alone && std::ranges::any_of(host.gpus, [](const DomainGpu& gpu) { return !gpu.links; });
}

std::vector<Finding> findings_of(const Host& host, const std::string& when) {
  std::vector<Finding> findings;
  for (const DomainGpu& gpu : host.gpus) {
    if (!gpu.is_faulty()) continue;
    findings.push_back({.kind = FindingKind::kGpu,
                        .name = host.name,
                        .reason = Reason::kDeviceFault,
                        .device = "gpu" + std::to_string(gpu.index),
                        .message = "NVLink fabric" + when + ": " + gpu.problem});
  }
  return findings;
}

}  // namespace

FabricEvidence::FabricEvidence(const Snapshot& snapshot) {
  for (const Host& host : hosts_of(snapshot)) hosts_.emplace(host.name, host);
}

const Host* FabricEvidence::find(const std::string& node) const {
  const auto found = hosts_.find(node);
  return found == hosts_.end() ? nullptr : &found->second;
}

void FabricEvidence::prepare(Cluster& cluster) const {
  bool any = cluster.nodes().empty();
  for (const auto& [name, host] : hosts_) {
    Node* node = cluster.find(name);
    if (node == nullptr) continue;
    any = true;
    if (node->not_ready.empty()) node->not_ready = obstacle_of(host);
    if (!host.unread.empty()) continue;
    set_clique(*node, host.clique);
    // Labels may be out of date.
    node->labels.erase(kFabricHealthLabel);
    if (!lacks_links(host)) node->labels[kFabricHealthLabel] = kFabricChecked;
    node->labels.erase(kDegradedGpusLabel);
  }
  if (!any)
    throw CouldNotTest("the partition controller knows none of the nodes, such as " +
                       cluster.nodes()[0].name);
}

void FabricEvidence::explain(WorkflowSpec& workflow) const {
  Conclusion& known = workflow.before_launch;
  std::erase_if(known.untested, [&](const Untested& untested) {
    const Host* host = untested.reason == Reason::kNotReady ? find(untested.name) : nullptr;
    if (host == nullptr || host->faults().empty()) return false;
    known.add({.findings = findings_of(*host, "")});
    return true;
  });
  Strings unknown;
  Strings unlisted;
  for (const std::string& node : nodes_of(workflow)) {
    const Host* host = find(node);
    if (host == nullptr) {
      unknown.push_back(node);
    } else if (!host->disagreement.empty()) {
      known.warnings.push_back(node + ": its GPUs are in different NVLink cliques: " + host->disagreement);
    } else if (lacks_links(*host)) {
      unlisted.push_back(node);
    }
  }
  if (!unlisted.empty())
    known.warnings.push_back(
        compress_hostlist(unlisted) +
        ": the partition controller's reading lists no NVLinks, so they are not checked");
  if (!unknown.empty())
    known.warnings.push_back(compress_hostlist(unknown) +
                             ": unknown to the partition controller, so NVLink is not checked");
}

Conclusion FabricEvidence::recheck(const Strings& nodes) const {
  Conclusion news;
  for (const std::string& node : nodes) {
    const Host* host = find(node);
    if (host == nullptr || obstacle_of(*host).empty()) continue;
    if (host->faults().empty()) {
      news.untested.push_back({node, Reason::kNotReady, "at the end of the run, " + obstacle_of(*host)});
    } else {
      news.add({.findings = findings_of(*host, ", at the end of the run")});
    }
  }
  return news;
}

}  // namespace muster::nvlink
