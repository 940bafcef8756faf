// Faults from public bug reports about topology and ranks.

#include <fmt/core.h>

#include "features/placement/emit/emit.h"
#include "features/placement/emit/pod_gangs.h"
#include "features/placement/read/controllers.h"
#include "fixtures.h"
#include "formats/doc/parse.h"
#include "formats/doc/write.h"
#include "support/refusal.h"

namespace muster::placement::fixtures {
namespace {

Doc running_pod(const std::string& name, const std::string& label, const std::string& node) {
  return parse_yaml(fmt::format("kind: Pod\nmetadata: {{name: {}, labels: {{{}}}}}\nspec: {{nodeName: {}}}",
                                name, label, node),
                    "pod")[0];
}

// ai-dynamo/grove #648
TEST(KnownFaults, ASetWideConstraintHoldsAcrossScaledReplicas) {
  const CliqueSet set{.set = "{topologyName: dc, pack: {required: block}}", .engines = 9, .min_engines = 3};
  const ClusterState site = site_of(racks({{5, 5}, {9, 9}}));
  // The first three replicas alone would fit the smaller block best.
  EXPECT_EQ(node_list(place_gang(read(set.text()), site)), "n[11-28]");

  const Emission emission = emit(read(set.text()), nullptr, EmitTarget::kGrove, "");
  ASSERT_EQ(emission.objects.size(), 1);
  EXPECT_EQ(emission.objects[0]["spec"]["topologyConstraint"]["packConstraint"]["required"].text(), "block");
}

TEST(KnownFaults, TheAuditJudgesTheSetAndNotItsPodGangs) {
  // Replica 12 is an autoscaler's. Each PodGang keeps to one block.
  std::vector<Doc> running = {running_pod("a", "grove.io/podclique: serve-0-engine-0-worker", "n1"),
                              running_pod("b", "grove.io/podclique: serve-0-engine-12-worker", "n11"),
                              running_pod("c", "grove.io/podclique: serve-too-0-engine-0-worker", "n11")};
  for (const char* pod : {"a", "b"}) {
    running.push_back(parse_yaml(
        fmt::format("kind: PodGang\nspec: {{topologyConstraint: {{packConstraint: {{required: block}}}}, "
                    "podgroups: [{{name: g, podReferences: [{{name: {}}}]}}]}}",
                    pod),
        "gang")[0]);
  }
  const GangSpec workload =
      read(CliqueSet{.set = "{topologyName: dc, packDomain: block}", .group = "{packDomain: block}"}.text(),
           {.topologies = {topology()}, .running = &running});
  Placement audited = audit_gang(workload, site_of(racks({{10}, {18}})));
  check_pod_gangs(workload, running, audited);
  EXPECT_THAT(
      misses_of(workload, audited),
      ElementsAre(
          "serve-0 requires one block, and reached cluster: it spans 2 blocks (1 pod in b1, 1 pod in b2)"));
  EXPECT_EQ(audited.judgements[0].propagated, false);
  EXPECT_EQ(audited.judgements[1].propagated, true);
}

// ai-dynamo/dynamo #11399
TEST(KnownFaults, BothShapesAreReadAndOnlyTheNewOneIsWritten) {
  const std::string generated = CliqueSet{.set = "{packDomain: rack}"}.text();
  EXPECT_THAT(test::refusal([&] { read(generated); }),
              HasSubstr("no topologyName, and inherits none; add one, or give --topology-name"));
  const auto written = [](const GangSpec& workload) {
    return to_json(emit(workload, nullptr, EmitTarget::kGrove, "").objects[0]);
  };
  const std::string current =
      written(read(CliqueSet{.set = "{topologyName: dc, pack: {required: rack}}"}.text()));
  EXPECT_EQ(written(read(generated, {.topologies = {topology()}, .fallback_topology = "dc"})), current);
  EXPECT_EQ(written(read(CliqueSet{.set = "{topologyName: dc, packDomain: rack}"}.text())), current);
  EXPECT_THAT(current, HasSubstr(R"("grove.io/topology-name":"dc")"));
  EXPECT_THAT(current, HasSubstr(R"("packConstraint":{"required":"rack"})"));
}

// kubernetes-sigs/kueue #8471 and #8661
TEST(KnownFaults, WorkersAfterALeaderKeepTheirRanks) {
  struct Case {
    std::string kind;
    std::string spec;
    Strings pods;
    std::string offset;
  };
  const std::string pod = "{spec: {containers: [{resources: {limits: {nvidia.com/gpu: 8}}}]}}";
  const std::string workers = fmt::format("Worker: {{replicas: 2, template: {}}}", pod);
  const std::string mpi = fmt::format("mpiReplicaSpecs: {{{}, Launcher: {{template: {}}}}}", workers, pod);
  const std::vector<Case> cases = {
      {"MPIJob", "runLauncherAsWorker: true, " + mpi, {"x-launcher", "x-worker-0", "x-worker-1"}, "1"},
      {"MPIJob", mpi, {"x-launcher", "x-worker-0", "x-worker-1"}, ""},
      {"PyTorchJob",
       fmt::format("pytorchReplicaSpecs: {{{}, Master: {{template: {}}}}}", workers, pod),
       {"x-master-0", "x-worker-0", "x-worker-1"},
       ""},
      {"LeaderWorkerSet",
       fmt::format("leaderWorkerTemplate: {{size: 3, workerTemplate: {0}, leaderTemplate: {0}}}", pod),
       {"x-0", "x-0-1", "x-0-2"},
       "1"},
      {"LeaderWorkerSet",
       fmt::format("leaderWorkerTemplate: {{size: 3, workerTemplate: {}}}", pod),
       {"x-0", "x-0-1", "x-0-2"},
       ""}};
  for (const Case& one : cases) {
    SCOPED_TRACE(one.kind + " " + one.spec);
    const std::string text = fmt::format("kind: {}\nmetadata: {{name: x}}\nspec: {{{}}}", one.kind, one.spec);
    const GangSpec workload = read(text, {.topologies = {topology()},
                                          .fallback_topology = "dc",
                                          .annotations = {{"muster.dev/pack-groups", "role=rack"}}});
    Strings names;
    for (const WorkloadPod& member : workload.pods) names.push_back(member.name);
    EXPECT_EQ(names, one.pods);
    EXPECT_THAT(place_gang(workload, site_of(racks({{3}}))).nodes, ElementsAre("n1", "n2", "n3"));
    const Doc manifest = parse_yaml(text, "x")[0];
    Labels last = emit(workload, &manifest, EmitTarget::kKueue, "").members.back().annotations;
    EXPECT_EQ(last["kueue.x-k8s.io/pod-index-offset"], one.offset);
  }
}

// pytorch/pytorch #191190
TEST(KnownFaults, TheOrderOfRanksIsAnExplicitInput) {
  std::string pods;
  for (const char* name : {"node70", "node8", "node66", "node7"})
    pods += fmt::format(
        "---\nkind: Pod\nmetadata: {{name: {}}}\nspec: {{containers: [{{resources: {{limits: "
        "{{nvidia.com/gpu: 8}}}}}}]}}\n",
        name);
  const auto neighbours = [&](const std::string& order) {
    const GangSpec workload = read(pods, {.annotations = {{"muster.dev/rank-order", order}}});
    const Placement placed = place_gang(workload, site_of(racks({{2, 2}})));
    Strings pairs;
    for (size_t pod = 0; pod < 4; ++pod) pairs.push_back(workload.pods[pod].name + " " + placed.nodes[pod]);
    return pairs;
  };
  EXPECT_THAT(neighbours("natural"), ElementsAre("node7 n1", "node8 n2", "node66 n3", "node70 n4"));
  EXPECT_THAT(neighbours("string"), ElementsAre("node66 n1", "node7 n2", "node70 n3", "node8 n4"));
  EXPECT_EQ(neighbours("index"), neighbours("natural"));
  // Preflight reads the same annotation.
  EXPECT_EQ(neighbours("hostname"), neighbours("string"));
  EXPECT_EQ(neighbours("unknown"), neighbours("index"));
}

// kubernetes/kubernetes #140308
TEST(KnownFaults, MissingEmptyAndSetLabelsAreKeptApart) {
  std::vector<Node> nodes = racks({{4}});
  nodes[0].labels["rack"] = nodes[1].labels["rack"] = "";
  nodes[2].labels.erase("rack");
  const ClusterState site = site_of(nodes);
  GangSpec workload = read(job(2, 8, {{"pack-required", "rack"}}));
  EXPECT_THAT(place_gang(workload, site).refusal,
              HasSubstr("1 free node; 2 are needed. Of 4 nodes, 2 are labelled with an empty rack, 1 is "
                        "missing the label rack"));
  const auto audited = [&](const char* first, const char* second) {
    workload.pods[0].node = first;
    workload.pods[1].node = second;
    return audit_gang(workload, site).judgements[0].why;
  };
  EXPECT_EQ(audited("n1", "n4"), "the label rack is empty on n1");
  EXPECT_EQ(audited("n1", "n2"), "the label rack is empty on n[1-2]");
  EXPECT_EQ(audited("n3", "n1"), "the label rack is empty on n1; the label rack is missing on n3");
  EXPECT_EQ(audited("n4", "n4"), "");
}

}  // namespace
}  // namespace muster::placement::fixtures
