#pragma once

#include <string>

#include "base/text.h"
#include "model/cluster/labels.h"
#include "model/manifest/manifest.h"
#include "run/plan/resolve.h"

namespace muster::test {

inline const Catalog& builtin_catalog() {
  static const Catalog catalog = Catalog::load();
  return catalog;
}

inline Catalog catalog_with(const std::string& yaml) {
  Catalog catalog = builtin_catalog();
  catalog.add({{"site.yaml", yaml}}, "site");
  return catalog;
}

/// Nodes n1, n2 and so on, all alike.
struct Nodes {
  std::string model = "NVIDIA-H100-80GB-HBM3";
  std::string provider;
  std::map<std::string, int64_t> resources;
  Labels labels;
  int count = 2;
  int gpus = 8;

  Cluster cluster() const {
    std::vector<Node> nodes;
    for (int i = 1; i <= count; ++i) {
      Node node{
          .name = "n" + std::to_string(i), .labels = labels, .provider_id = provider, .resources = resources};
      node.labels[kGpuProductLabel] = model;
      node.resources[kGpuResource] = gpus;
      interpret_labels(node);
      nodes.push_back(std::move(node));
    }
    return Cluster(std::move(nodes));
  }
};

/// `options` are the members of a YAML map.
inline Certification asking_for(const std::string& category, const std::string& options = {}) {
  const size_t slash = category.find('/');
  return read_manifest("{kind: Certification, spec: {categories: [{domain: " + category.substr(0, slash) +
                           ", variant: " + category.substr(slash + 1) + ", options: {" + options + "}}]}}",
                       "cert.yaml");
}

constexpr bool kInContainers = true;
constexpr bool kOnHosts = false;

inline WorkflowSpec resolved(const std::string& category, const std::string& options, const Nodes& nodes,
                             bool containers = kOnHosts, const Catalog& catalog = builtin_catalog()) {
  return resolve_workflows(asking_for(category, options), catalog, nodes.cluster(), containers).at(0);
}

inline Command command_of(const WorkflowSpec& workflow, size_t nodes = 2) {
  return make_command(workflow.cohorts.at(0).workload, {.nodes = nodes});
}

/// The word after `flag`, or "(absent)".
inline std::string flag_of(const Command& command, const std::string& flag) {
  for (size_t i = 0; i + 1 < command.words.size(); ++i) {
    if (command.words[i] == flag) return command.words[i + 1];
  }
  return "(absent)";
}

}  // namespace muster::test
