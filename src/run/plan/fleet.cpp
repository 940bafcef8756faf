#include "run/plan/fleet.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "base/hostlist.h"
#include "model/cluster/labels.h"
#include "model/manifest/workload_run.h"

namespace muster {
namespace {

std::vector<const Node*> targeted_nodes(const Certification& certification, const Cluster& cluster) {
  std::vector<const Node*> nodes = select_nodes(cluster, certification.target);
  const auto lacks_gpus = [](const Node* node) {
    const std::string* present = node->label(kGpuPresentLabel);
    return !node->gpu_labels_unknown && node->gpus_fitted.value_or(0) == 0 &&
           (present == nullptr || *present != "true");
  };
  if (certification.prefers_gpu_nodes && !std::ranges::all_of(nodes, lacks_gpus))
    std::erase_if(nodes, lacks_gpus);
  return nodes;
}

/// Fails the expected nodes that are not there, and takes those of the wrong model out of `nodes`.
void check_expected(const ExpectedInventory& expected, const Cluster& cluster,
                    std::vector<const Node*>& nodes, Conclusion& excluded) {
  std::set<std::string> accounted;
  for (const Node* node : nodes) accounted.insert(node->name);
  for (const std::string& name : expand_hostlist(join(expected.nodes, ","))) {
    if (!accounted.insert(name).second) continue;
    excluded.findings.push_back({.name = name,
                                 .reason = Reason::kNodeMissing,
                                 .message = cluster.find(name) == nullptr
                                                ? "it is expected, but the cluster does not list it"
                                                : "it is expected, but does not match the target"});
  }
  if (const ptrdiff_t unnamed = expected.node_count.value_or(0) - std::ssize(accounted); unnamed > 0) {
    excluded.findings.push_back(
        {.kind = FindingKind::kCluster,
         .name = "(unnamed)",
         .reason = Reason::kNodeMissing,
         .message = fmt::format("{} are expected, but the target matches {}",
                                count_of(*expected.node_count, "node"), nodes.size())});
  }
  const std::string wanted = to_lower(gpu_product_label(expected.gpu_product));
  std::erase_if(nodes, [&](const Node* node) {
    if (wanted.empty() || node->gpu_model.empty()) return false;
    if (to_lower(node->gpu_model) == wanted || gpu_architecture(node->gpu_model) == wanted) return false;
    excluded.findings.push_back(
        {.name = node->name,
         .reason = Reason::kWrongGpuModel,
         .message = fmt::format("its GPUs are {}, not {}", node->gpu_model, expected.gpu_product)});
    return true;
  });
  if (!wanted.empty() &&
      std::ranges::any_of(nodes, [](const Node* node) { return node->gpu_model.empty(); })) {
    excluded.warnings.emplace_back(
        "expectedInventory.gpuProduct is not checked on nodes whose GPU model is unknown");
  }
}

/// Only a Certification is there to test a convicted node again.
bool shuns_convicted_nodes(const Certification& certification) {
  return std::ranges::count(certification.categories, kWorkloadRunCategory, &CategoryRequest::category) > 0 &&
         std::ranges::count(certification.target.taint_selectors, kConvictedKey, &Taint::key) == 0 &&
         std::ranges::count(certification.target.match_expressions, kConvictedKey, &LabelExpression::key) ==
             0 &&
         !certification.target.node_selector.contains(kConvictedKey);
}

/// Keeps `count` nodes of the commonest GPU model, which can run as one job.
void keep_any(std::vector<const Node*>& nodes, size_t count) {
  std::map<std::string, std::vector<const Node*>> by_model;
  for (const Node* node : nodes) by_model[node->gpu_model].push_back(node);
  nodes =
      std::ranges::max_element(by_model, {}, [](const auto& entry) { return entry.second.size(); })->second;
  nodes.resize(std::min(nodes.size(), count));
}

}  // namespace

Fleet select_fleet(const Certification& certification, const Cluster& cluster) {
  Fleet fleet;
  std::vector<const Node*> nodes = targeted_nodes(certification, cluster);
  if (nodes.empty()) throw CouldNotTest(explain_empty_target(cluster, certification.target));
  check_expected(certification.expected, cluster, nodes, fleet.excluded);
  std::vector<Untested>& untested = fleet.excluded.untested;
  for (const std::string& name :
       std::set(certification.target.node_names.begin(), certification.target.node_names.end())) {
    if (cluster.find(name) == nullptr)
      untested.push_back({name, Reason::kNotInInventory, "the target names it, but the inventory does not"});
  }
  for (const Node* node : nodes) {
    const std::string* fabric = node->label(kFabricHealthLabel);
    if (fabric != nullptr && *fabric == kFabricDegraded) {
      const std::string* gpus = node->label(kDegradedGpusLabel);
      std::string device = gpus != nullptr ? *gpus : "";
      std::ranges::replace(device, '.', ',');
      const std::string message =
          fmt::format("its label {} says that its NVLink is degraded; see `muster fabric gpus {}`",
                      kFabricHealthLabel, node->name);
      // A run that takes any nodes says nothing of those that it passes over.
      if (certification.any_nodes) {
        untested.push_back({node->name, Reason::kNotReady, message});
      } else {
        fleet.excluded.findings.push_back(
            {.name = node->name, .reason = Reason::kDeviceFault, .device = device, .message = message});
      }
    } else if (!node->not_ready.empty()) {
      untested.push_back({node->name, Reason::kNotReady, node->not_ready});
    } else if (node->cordoned && !targets_cordoned_nodes(certification.target)) {
      untested.push_back({node->name, Reason::kCordoned, "it is cordoned"});
    } else if (is_marked_convicted(*node) && shuns_convicted_nodes(certification)) {
      untested.push_back({node->name, Reason::kNotReady, fmt::format("it is marked {}", kConvictedKey)});
    } else if (certification.max_nodes && std::ssize(fleet.ready) == *certification.max_nodes) {
      untested.push_back(
          {node->name, Reason::kNodeCap,
           fmt::format("the run may occupy only {}", count_of(*certification.max_nodes, "node"))});
    } else {
      fleet.ready.push_back(node);
    }
  }
  if (certification.any_nodes && std::ssize(fleet.ready) >= *certification.any_nodes) {
    keep_any(fleet.ready, *certification.any_nodes);
    untested.clear();
  }
  return fleet;
}

}  // namespace muster
