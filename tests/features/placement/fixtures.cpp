#include "fixtures.h"

#include <fmt/core.h>

#include <set>

#include "base/hostlist.h"
#include "formats/doc/parse.h"
#include "model/cluster/labels.h"

namespace muster::placement::fixtures {

Topology topology(const std::string& preferred) {
  return {"dc", {{"block", "block"}, {"rack", "rack"}, {"host", kHostnameLabel}}, preferred};
}

std::vector<Node> racks(const std::vector<std::vector<int>>& blocks) {
  std::vector<Node> nodes;
  int rack = 0;
  for (size_t block = 0; block < blocks.size(); ++block) {
    for (const int size : blocks[block]) {
      ++rack;
      for (int node = 0; node < size; ++node) {
        nodes.push_back(
            {.name = fmt::format("n{}", nodes.size() + 1),
             .labels = {{"block", fmt::format("b{}", block + 1)}, {"rack", fmt::format("r{}", rack)}}});
        nodes.back().allocatable = {{"cpu", "64"}, {"memory", "512Gi"}, {"pods", "110"}, {kGpuResource, "8"}};
      }
    }
  }
  return nodes;
}

ClusterState site_of(std::vector<Node> nodes) {
  for (Node& node : nodes) interpret_labels(node);
  return ClusterState(Cluster(std::move(nodes)));
}

GangSpec read(const std::string& manifests, ReadContext reading) {
  reading.source = "w.yaml";
  return read_workload(objects_in(parse_documents(manifests, reading.source)), reading);
}

std::string job(int pods, int gpus, const Labels& annotations, const std::string& spec) {
  Strings entries;
  for (const auto& [key, value] : annotations)
    entries.push_back(fmt::format("muster.dev/{}: '{}'", key, value));
  if (!entries.empty()) entries.emplace_back("muster.dev/topology-name: dc");
  return fmt::format(R"(apiVersion: batch/v1
kind: Job
metadata: {{name: train}}
spec:
  parallelism: {0}
  completions: {0}
  completionMode: Indexed
  template:
    metadata: {{labels: {{app: train}}, annotations: {{{2}}}}}
    spec: {{containers: [{{name: main, resources: {{limits: {{nvidia.com/gpu: {1}}}}}}}], {3}}}
)",
                     pods, gpus, join(entries, ", "), spec);
}

std::string CliqueSet::text() const {
  return fmt::format(R"(apiVersion: grove.io/v1alpha1
kind: PodCliqueSet
metadata: {{name: serve}}
spec:
  replicas: {}
  template:
    topologyConstraint: {}
    podCliqueScalingGroups:
    - name: engine
      replicas: {}
      minAvailable: {}
      cliqueNames: [leader, worker]
      topologyConstraint: {}
    cliques:
    - name: worker
      topologyConstraint: {}
      spec: {{roleName: worker, replicas: 2, podSpec: {{containers: [{{name: c, resources: {{limits: {{nvidia.com/gpu: 4}}}}}}]}}}}
    - name: leader
      spec: {{roleName: leader, replicas: 1, podSpec: {{containers: [{{name: c, resources: {{limits: {{nvidia.com/gpu: 8}}}}}}]}}}}
    - name: router
      topologyConstraint: {}
      spec: {{roleName: router, replicas: 1, podSpec: {{containers: [{{name: c, resources: {{requests: {{cpu: 500m}}}}}}]}}}}
)",
                     replicas, set, engines, min_engines, group, worker, router);
}

std::string node_list(const Placement& placement) {
  std::set<std::string> nodes(placement.nodes.begin(), placement.nodes.end());
  nodes.erase("");
  return compress_hostlist({nodes.begin(), nodes.end()});
}

Strings asked(const GangSpec& workload) {
  Strings lines;
  for (const Constraint& constraint : workload.constraints) {
    lines.push_back(fmt::format("{} {} {}", workload.name_of(constraint.group),
                                constraint.required ? "requires" : "prefers", constraint.level.domain));
  }
  return lines;
}

Strings outcomes(const GangSpec& workload, const Placement& placement) {
  const Strings all = asked(workload);
  Strings lines;
  for (const Judgement& judgement : placement.judgements)
    lines.push_back(all[judgement.constraint] + (judgement.satisfied ? "" : "!"));
  return lines;
}

}  // namespace muster::placement::fixtures
