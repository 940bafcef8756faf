#include <fmt/core.h>

#include <algorithm>

#include "base/bytes/bytes.h"
#include "base/random.h"
#include "clients/kube/object.h"
#include "formats/doc/write.h"
#include "operator/preflight/checked_pod.h"
#include "operator/preflight/map_objects.h"
#include "pods.h"

namespace muster::preflight {
namespace {

using Gathering = PodsTest;
constexpr const char* kPipeline =
    "{annotations: {muster.dev/framework: megatron, muster.dev/tp: '2', muster.dev/pp: '2'}}";

TEST_F(Gathering, RanksFollowTheIndicesAndNotTheNames) {
  std::vector<Doc> pods = started_job(12);
  objects["nodes/n11"] = yaml("{kind: Node, metadata: {name: n11, labels: {nvidia.com/gpu.clique: c.1}}}");
  const GroupMap map = map_of(pods);
  EXPECT_EQ(seats_of(map).at(2), "train-2 4-5");
  EXPECT_EQ(seats_of(map).at(10), "train-10 20-21");
  EXPECT_EQ(map.roster.members.at(10).clique, "c.1");
  Random(1).shuffle(pods);
  EXPECT_EQ(map_to_doc(map_of(pods)), map_to_doc(map));
}

TEST_F(Gathering, TheNodeRankThatTheWorkloadIsToldGoesBeforeItsIndex) {
  const auto told = [&](int index, const std::string& rank) {
    return started(
        job_pod(index, 2, "{}",
                "{command: [sh, -c, 'R=" + rank + "; torchrun --node_rank=$R --nproc_per_node 1 t.py']}"));
  };
  EXPECT_THAT(seats_of(map_of({told(0, "1"), told(1, "0")})), ElementsAre("train-1 0", "train-0 1"));
  EXPECT_EQ(map_of({told(0, "0"), told(1, "0")}).roster.order_unknown, "no pod is started with node rank 1");
  EXPECT_THAT(map_of({told(0, "$((I+1))"), told(1, "$((I+1))")}).roster.order_unknown,
              HasSubstr("worked out when the job starts"));
}

TEST_F(Gathering, UnderC10dOnlyWhatHoldsInAnyOrderIsTested) {
  const GroupMap map = map_of(started_job(4, kPipeline, "{command: [torchrun, --rdzv-backend=c10d]}"));
  EXPECT_THAT(map.roster.order_unknown, HasSubstr("c10d"));
  ASSERT_EQ(map.tree.world_size, 8);
  EXPECT_TRUE(map.tree.find("tp")->tested);
  EXPECT_TRUE(map.tree.find("pp")->order_unknown);
}

TEST_F(Gathering, TheOwnerMayStateTheRuleThatOrdersTheNodes) {
  const auto second_of = [&](const std::string& rule) {
    const GroupMap map = map_of(started_job(11, "{annotations: {muster.dev/rank-order: " + rule + "}}",
                                            "{command: [torchrun, --rdzv-backend=c10d]}"));
    return map.refused.empty() ? map.roster.order_unknown + map.roster.members.at(2).name : map.refused;
  };
  EXPECT_EQ(second_of("hostname"), "train-10");
  EXPECT_EQ(second_of("string"), "train-10");
  EXPECT_EQ(second_of("natural"), "train-2");
  EXPECT_EQ(second_of("index"), "train-2");
  EXPECT_THAT(second_of("indx"), HasSubstr("did you mean 'index'"));
}

TEST_F(Gathering, NamesWhomItAwaits) {
  std::vector<Doc> pods = started_job(4);
  pods[1].erase("status");
  kube::at(pods[2], {"metadata"}).set("deletionTimestamp", "2026-01-01T00:00:00Z");
  pods.pop_back();
  EXPECT_THAT(map_of(pods).awaited, ElementsAre("index 2", "index 3", "train-1"));
  const GroupMap large = map_of({started(job_pod(0, 1000))});
  EXPECT_EQ(large.awaited.size(), 64);
  EXPECT_EQ(large.awaited.back(), "936 more");
}

TEST_F(Gathering, AReplacedPodMakesAFreshAttemptThatWaitsForNobodyWhoHasStarted) {
  std::vector<Doc> pods = started_job(2);
  const GroupMap first = map_of(pods);
  end_check(pods[0], 0, write_summary({.result = Outcome::kPassed, .attempt = first.attempt}));
  EXPECT_EQ(map_to_doc(map_of(pods)), map_to_doc(first)) << "its peer may be a moment behind";

  pods.push_back(started(job_pod(1, 2)));
  const GroupMap second = map_of(pods);
  EXPECT_NE(second.attempt, first.attempt);
  ASSERT_EQ(second.roster.members.size(), 2);
  EXPECT_EQ(second.roster.members[0].absent, "it has already started");
  EXPECT_EQ(second.roster.members[1].uid, kube::uid_of(pods[2]));
  EXPECT_EQ(second.roster.members[1].absent, "");
}

TEST_F(Gathering, ALatePodDoesNotWaitForOneThatGaveUp) {
  std::vector<Doc> pods = started_job(2);
  const std::string attempt = map_of(pods).attempt;
  end_check(pods[0], 0, write_summary({.attempt = attempt}));
  now += kCheckStragglers;
  EXPECT_EQ(map_of(pods).attempt, attempt);
  EXPECT_EQ(map_of(pods).roster.members.at(0).absent, "it has already started");
}

TEST_F(Gathering, AStatedLayoutIsRefusedButAGuessedOneStopsNoJob) {
  const GroupMap stated = map_of(started_job(3, kPipeline));
  EXPECT_THAT(stated.refused, HasSubstr("6"));
  EXPECT_EQ(read_map(to_json(map_to_doc(stated)), "map").roster.members.size(), 3);
  const GroupMap guessed = map_of(started_job(3, "{}", "{args: [--tensor-model-parallel-size, '4']}"));
  EXPECT_EQ(guessed.refused, "");
  EXPECT_THAT(guessed.obstacle, HasSubstr("the workload's command line"));
  EXPECT_THAT(map_of(started_job(1, "{annotations: {muster.dev/ranks-per-pod: many}}")).refused,
              HasSubstr("'many' is no number"));
}

TEST_F(Gathering, PodsWithoutALauncherAreRankedByTheirOwnerOrNotAtAll) {
  const auto member = [&](const std::string& name, const std::string& rank) {
    return started(
        pod(name,
            "{labels: {muster.dev/gang: g}, annotations: {muster.dev/gang-size: '2', muster.dev/node-rank: " +
                rank + "}}"));
  };
  EXPECT_THAT(seats_of(map_of({member("a", "'1'"), member("b", "'0'")})), ElementsAre("b 0-1", "a 2-3"));
  EXPECT_EQ(map_of({member("a", "'0'"), member("b", "'0'")}).refused, "both b and a have node rank 0");
  EXPECT_EQ(map_of({member("a", "'2'")}).refused, "a has node rank 2 in a gang of 2");
  EXPECT_THAT(map_of({member("a", "null")}).awaited, ElementsAre("1 more pod"));
  EXPECT_EQ(map_of({member("a", "null"), member("b", "null")}).roster.order_unknown,
            "the pods bear no indices");
}

TEST_F(Gathering, AMapOf131072RanksFitsItsObjects) {
  GroupMap map{.gang = "team/gang", .attempt = "a1"};
  Random random(1);
  for (int i = 0; i < 16384; ++i) {
    const std::string bits = fmt::format("{:016x}{:016x}", random.next(), random.next());
    map.roster.members.push_back(
        {.name = fmt::format("train-{}-{:05x}", i, random.below(1 << 20)),
         .uid = fmt::format("{}-{}-{}", bits.substr(0, 8), bits.substr(8, 12), bits.substr(20)),
         .node = fmt::format("gpu-{}", random.below(20000)),
         .address = fmt::format("10.{}.{}.7", i / 256, i % 256)});
  }
  assign_ranks_in_blocks(map.roster, 8);
  map.tree = {131072,
              {{.name = "world", .groups = grid_groups(131072, {{131072, 1}}), .grid = {{131072, 1}}}}};
  const Doc file = config_map_for({"team", "gang"}, map, {});
  const std::string packed = from_base64(file["binaryData"]["map.json.gz"].text());
  EXPECT_LT(packed.size(), 1 << 20);
  EXPECT_EQ(read_map(packed, "map").tree, map.tree);
  const Doc record = group_map_for({"team", "gang"}, map, {});
  EXPECT_TRUE(record["spec"]["abridged"].boolean());
  EXPECT_EQ(record["spec"]["pods"].integer(), 16384);
  EXPECT_LT(to_json(record).size(), 1 << 20);
}

TEST_F(Gathering, AStatedLayoutStopsNoJobThatMayBeSeenOnlyInPart) {
  Doc of_set = job_pod(0, 1, kPipeline);
  kube::at(of_set, {"metadata", "labels"}).set("jobset.sigs.k8s.io/jobset-name", "set");
  for (const Doc& part :
       {pod("a", kPipeline), of_set, job_pod(0, 1, kPipeline, "{command: [torchrun, --nnodes=4]}")}) {
    const GroupMap map = map_of({started(part)});
    EXPECT_EQ(map.refused, "");
    EXPECT_THAT(map.obstacle, HasSubstr("may have more than the 1 pod"));
  }
  EXPECT_NE(map_of({started(pod("a", kPipeline, "{command: [torchrun, --standalone]}"))}).refused, "");
  EXPECT_NE(map_of({started(pod("a", "{annotations: {muster.dev/framework: megatorn}}"))}).refused, "");
}

TEST_F(Gathering, AScriptsDefaultIsNotTakenForAVariableThatMayBeSetElsewhere) {
  const auto has_tp = [&](const std::string& variables) {
    const GroupMap map = map_of(started_job(
        2, "{}",
        "{command: [sh, -c, 'T=${TP:-2}; t.py --tensor-model-parallel-size $T'], " + variables + "}"));
    EXPECT_EQ(map.tree.world_size, 4);
    return map.tree.find("tp") != nullptr;
  };
  EXPECT_TRUE(has_tp("env: []"));
  EXPECT_TRUE(has_tp("envFrom: [{prefix: NCCL_, configMapRef: {name: c}}]"));
  EXPECT_TRUE(has_tp("envFrom: [{configMapRef: {name: c}}], env: [{name: TP, value: '4'}]"));
  EXPECT_FALSE(has_tp("envFrom: [{configMapRef: {name: c}}]"));
  EXPECT_FALSE(has_tp("env: [{name: TP, valueFrom: {configMapKeyRef: {name: c, key: tp}}}]"));
}

}  // namespace
}  // namespace muster::preflight
