// Times place_gang, from the nodes' labels to the explanation, on a made-up cluster that is partly in use.

#include <fmt/core.h>

#include <algorithm>
#include <ctime>
#include <set>

#include "base/random.h"
#include "features/placement/placement.h"
#include "features/placement/read/reading.h"
#include "figure.h"
#include "formats/doc/parse.h"
#include "model/cluster/labels.h"

namespace muster::placement {
namespace {

constexpr int kBenchNodes = 16'384;
constexpr int kBenchPods = 1'024;
constexpr double kTargetMilliseconds = 100;
constexpr const char* kBenchPodSpec =
    "{tolerations: [{key: nvidia.com/gpu, operator: Exists}], nodeSelector: {pool: training}, "
    "containers: [{name: c, resources: {limits: {nvidia.com/gpu: 4, cpu: 100, memory: 800Gi}}}]}";

/// 4 zones of 16 blocks of 16 racks of 16 nodes, with the thirty labels that a GPU node has. A fifth are
/// busy.
ClusterState bench_site() {
  std::vector<Node> nodes;
  for (int index = 0; index < kBenchNodes; ++index) {
    Node& node = nodes.emplace_back(Node{.name = fmt::format("gpu-node-{}", index)});
    node.labels = {{"topology.kubernetes.io/zone", fmt::format("zone-{}", index / 4096)},
                   {"example.com/block", fmt::format("block-{}", index / 256)},
                   {kCliqueLabel, fmt::format("7b968a6d-c8aa-45e1-9e07-e1e51be99c31.{}", index / 16)},
                   {"pool", "training"}};
    for (int label = 0; label < 25; ++label)
      node.labels[fmt::format("nvidia.com/feature.{}", label)] = "true";
    node.taints = {{kGpuResource, "", "NoSchedule"}};
    node.allocatable = {{"cpu", "144"}, {"memory", "960Gi"}, {"pods", "110"}, {kGpuResource, "4"}};
    interpret_labels(node);
  }
  ClusterState site{Cluster(std::move(nodes))};
  const Doc pod = parse_yaml(fmt::format("spec: {}", kBenchPodSpec), "pod")[0];
  Random random(1);
  for (const Node& node : site.nodes()) {
    if (random.below(5) == 0) site.occupy(pod, node.name);
  }
  return site;
}

GangSpec bench_workload(const std::string& manifest) {
  const Topology topology{"dc",
                          {{"zone", "topology.kubernetes.io/zone"},
                           {"block", "example.com/block"},
                           {"clique", kCliqueLabel},
                           {"host", kHostnameLabel}}};
  return read_workload(parse_yaml(manifest, "bench"), {.topologies = {topology}, .fallback_topology = "dc"});
}

GangSpec megatron(int nodes_of_ep, const std::string& annotations) {
  return bench_workload(
      fmt::format("kind: Job\nmetadata: {{name: train, annotations: {{muster.dev/framework: megatron, "
                  "muster.dev/tp: 4, muster.dev/etp: 1, "
                  "muster.dev/ep: {}, {}}}}}\nspec: {{parallelism: {}, template: {{spec: {}}}}}",
                  4 * nodes_of_ep, annotations, kBenchPods, kBenchPodSpec));
}

GangSpec engines(const char* group_pack) {
  return bench_workload(fmt::format(R"(kind: PodCliqueSet
metadata: {{name: serve}}
spec:
  replicas: 1
  template:
    topologyConstraint: {{pack: {{required: zone}}}}
    podCliqueScalingGroups: [{{name: engine, replicas: {}, cliqueNames: [leader, worker], topologyConstraint: {{pack: {}}}}}]
    cliques:
    - {{name: leader, spec: {{replicas: 1, podSpec: {{tolerations: [{{operator: Exists}}], containers: [{{resources: {{limits: {{cpu: 8}}}}}}]}}}}}}
    - {{name: worker, spec: {{replicas: 7, podSpec: {}}}}}
)",
                                    kBenchPods / 8, group_pack, kBenchPodSpec));
}

/// The median CPU time of several runs, in milliseconds.
template <class Work>
double time_of(Work&& work) {
  std::vector<double> times;
  for (int run = 0; run < 7; ++run) {
    const std::clock_t start = std::clock();
    work();
    times.push_back(1e3 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

/// The baseline knows no topology: each pod takes the first node that admits it.
Placement first_fit(GangSpec workload, const ClusterState& site) {
  size_t node = 0;
  for (WorkloadPod& pod : workload.pods) {
    const PodNeeds& needs = workload.needs[pod.needs];
    const auto has_room = [&](const auto& request) {
      return site.vacancies()[node].spare(request.first) >= request.second;
    };
    while (!needs.objection_to(site.nodes()[node]).empty() || !std::ranges::all_of(needs.requests, has_room))
      ++node;
    pod.node = site.nodes()[node++].name;
  }
  return audit_gang(workload, site);
}

void print_row(const std::string& name, double milliseconds, const GangSpec& workload,
               const Placement& placed, const ClusterState& site) {
  std::set<std::string> cliques;
  for (const std::string& node : placed.nodes) {
    if (!node.empty()) cliques.insert(site.cluster().find(node)->clique);
  }
  const auto kept = [&](bool required) {
    int all = 0;
    int satisfied = 0;
    for (const Judgement& judgement : placed.judgements) {
      if (workload.constraints[judgement.constraint].required != required) continue;
      ++all;
      satisfied += judgement.satisfied ? 1 : 0;
    }
    return all == 0 ? "-" : fmt::format("{}/{}", satisfied, all);
  };
  fmt::print("{:<52}{:>7.1f}{:>7}{:>10}{:>11}{:>9}\n", name, milliseconds,
             placed.refusal.empty() ? placed.fit : 0, kept(true), kept(false), cliques.size());
}

int run_bench() {
  const ClusterState site = bench_site();
  const std::string zone = "muster.dev/pack-required: zone";
  struct Case {
    std::string name;
    GangSpec workload;
    bool fits = true;
  };
  const std::vector<Case> cases = {
      {"required: each ep of 8 in a clique, all in a zone",
       megatron(8, zone + ", muster.dev/pack-groups: ep=clique")},
      {"required: all in a zone", megatron(8, zone)},
      {"  and preferred: each ep of 8 in a clique",
       megatron(8, zone + ", muster.dev/pack-groups: 'ep=clique:preferred'")},
      {"  and preferred: each ep of 16 in a clique",
       megatron(16, zone + ", muster.dev/pack-groups: 'ep=clique:preferred'")},
      {"  and preferred: all in a clique", megatron(8, zone + ", muster.dev/pack-preferred: clique")},
      {"Grove, 128 engines, each requires a block", engines("{required: block}")},
      {"  and prefers a clique", engines("{required: block, preferred: clique}")},
      {"refused: each ep of 16 in a clique", megatron(16, zone + ", muster.dev/pack-groups: ep=clique"),
       false},
      {"nothing asked", megatron(8, "")}};
  fmt::print("{} pods on {} nodes; the target is {} ms\n{:<52}{:>7}{:>7}{:>10}{:>11}{:>9}\n", kBenchPods,
             kBenchNodes, kTargetMilliseconds, "", "ms", "placed", "required", "preferred", "cliques");
  Placement placed;
  double milliseconds = time_of([&] { placed = first_fit(cases[0].workload, site); });
  print_row("baseline: first fit, audited as the next row", milliseconds, cases[0].workload, placed, site);
  const std::string baseline = fmt::format("first fit: {:.1f}", milliseconds);
  double slowest = 0;
  bool right = true;
  for (const Case& one : cases) {
    milliseconds = time_of([&] { placed = place_gang(one.workload, site); });
    print_row(one.name, milliseconds, one.workload, placed, site);
    slowest = std::max(slowest, milliseconds);
    right = right && placed.refusal.empty() == one.fits;
  }
  if (!right) fmt::print(stderr, "an outcome is wrong\n");
  return bench::figure("placing 1,024 pods on 16,384 nodes, slowest case, ms", slowest, "<",
                       kTargetMilliseconds, baseline) &&
                 right
             ? 0
             : 1;
}

}  // namespace
}  // namespace muster::placement

int main() { return muster::placement::run_bench(); }
