#include <fmt/core.h>

#include "base/error.h"
#include "base/random.h"
#include "run/engine/driver.h"
#include "run/engine/harness.h"

namespace muster::test {
namespace {

TEST(Grouping, EachScaleCutsTheNodesItsOwnWay) {
  const std::string nodes =
      "n[1-2] gpus=4 clique=a row=x\nn[3-5] gpus=4 clique=b row=x\nn[6-7] gpus=4 clique=c row=y";
  EXPECT_THAT(certify(all_reduce(), nodes).groups, ElementsAre("n[1-7]"));
  EXPECT_EQ(certify(all_reduce("testScale: intra-node"), nodes).groups.size(), 7);
  EXPECT_THAT(certify(all_reduce("testScale: intra-rack"), nodes).groups,
              ElementsAre("n[1-2]", "n[3-5]", "n[6-7]"));
  EXPECT_THAT(certify(all_reduce("testScale: intra-rack, topologyKey: row"), nodes).groups,
              ElementsAre("n[1-5]", "n[6-7]"));
}

TEST(Grouping, NodesLeftOverRunInALaterRoundWithNodesThatPassed) {
  const Result result = certify(all_reduce("nodesPerJob: 3, thresholds: {busBandwidthGBps: value > 800}"),
                                "n[1-7] gpus=8", measuring(900, {{"n5", {nccl_output(400)}}}));
  EXPECT_THAT(result.groups, ElementsAre("n[1-3]", "n[4-6]", "n[2-3,7]"));
  EXPECT_EQ(result.launches[2].round, 2);
}

TEST(Grouping, BorrowedNodesAreNotBlamedForTheNodeThatTheyHelpedTest) {
  const Result result = certify(all_reduce("nodesPerJob: 3, thresholds: {busBandwidthGBps: value > 800}"),
                                "n[1-4] gpus=8", measuring(900, {{"n4", {nccl_output(400)}}}));
  EXPECT_THAT(result.findings(), ElementsAre("n4 ValidationFailed"));
  EXPECT_EQ(result.report["nodes"]["passed"].integer(), 3);
}

TEST(Grouping, RepeatsRunTheSameGroupsAndWrongDataInOneOfThemFails) {
  const Result result =
      certify(all_reduce("nodesPerJob: 2, repeatCount: 3"), "n[1-4] gpus=8", [](const Launch& launch) {
        const int wrong = launch.round == 2 && launch.nodes[0] == "n3" ? 1 : 0;
        return Behaviour{nccl_output(900, wrong), wrong};
      });
  EXPECT_THAT(result.groups, ElementsAre("n[1-2]", "n[3-4]", "n[1-2]", "n[3-4]", "n[1-2]", "n[3-4]"));
  EXPECT_THAT(result.findings(), ElementsAre("n3 WrongData", "n4 WrongData"));
  EXPECT_EQ(result.job(3)["iteration"].integer(), 2);
}

TEST(Grouping, MaxConcurrentCapsTheJobsAtOnce) {
  EXPECT_EQ(certify(all_reduce("testScale: intra-node"), "n[1-9] gpus=8").most_at_once, 9);
  const Result capped = certify(all_reduce("testScale: intra-node, maxConcurrent: 2"), "n[1-9] gpus=8");
  EXPECT_EQ(capped.most_at_once, 2);
  EXPECT_EQ(capped.groups.size(), 9);
}

// NVCRE PR #57 passed with nodes untested, and #77 took the first node's architecture.
TEST(Grouping, AMixedFleetIsTestedByModelWhateverItsOrder) {
  const Result two =
      certify(all_reduce(), "a gpus=8 model=NVIDIA-A100-SXM4-80GB\nh gpus=8 model=NVIDIA-H100-80GB-HBM3");
  EXPECT_THAT(two.groups, ElementsAre("a", "h"));
  EXPECT_THAT(two.warnings(), Contains(HasSubstr("a: no like node to share a group with")));
  EXPECT_THAT(certify(all_reduce(), "n1 model=NVIDIA-H100\nn[2-4] model=NVIDIA-A100").groups,
              ElementsAre("n[2-4]", "n1"));
  EXPECT_THAT(certify(all_reduce(), "n[1-3] model=NVIDIA-A100\nn4 model=NVIDIA-H100").groups,
              ElementsAre("n[1-3]", "n4"));
}

// NVCRE PR #57.
TEST(Grouping, EveryNodeThatIsNotTestedIsNamedAndSpoilsThePass) {
  const std::string table =
      "n1 Ready a nvidia.com/gpu.count=8,rack=1\nn2 Ready a nvidia.com/gpu.count=8,rack=1\nn3 NotReady a "
      "x=y\n"
      "n4 Ready,SchedulingDisabled a x=y\nn5 Ready a nvidia.com/gpu.count=8\nn6 Ready a "
      "nvidia.com/gpu.count=8,rack=\nn7 Ready a rack=1\n";
  const Result result = certify(
      all_reduce(
          "testScale: intra-rack, topologyKey: rack, target: {nodeNames: [n1, n2, n3, n4, n5, n6, n7, n8]}"),
      table);
  EXPECT_EQ(result.outcome(), "could-not-test");
  EXPECT_THAT(result.groups, ElementsAre("n[1-2]"));
  EXPECT_THAT(result.untested(), ElementsAre("n4 Cordoned", "n7 NoGpu", "n[5-6] NoTopologyLabel",
                                             "n8 NotInInventory", "n3 NotReady"));
  EXPECT_THAT(result.findings(), IsEmpty());
}

TEST(Grouping, ATargetThatMatchesNothingSaysWhichPartFails) {
  EXPECT_THAT(
      [] { plan(all_reduce("target: {nodeSelector: {rack: '1', zone: b}}"), "n[1-2] rack=1 zone=a"); },
      testing::ThrowsMessage<CouldNotTest>(HasSubstr("rack=1 matches 2; zone=b matches 0")));
}

// NVCRE #82: such nodes were grouped anyway, and the run hung.
TEST(Grouping, ANodeShortOfAGpuFailsByNameBeforeLaunch) {
  const Result result = certify(all_reduce("gpusPerNode: 2, nodesPerJob: 4"), "n[1-2] gpus=1\nn[3-6] gpus=2");
  EXPECT_THAT(result.findings(), ElementsAre("n1 GpuMissing", "n2 GpuMissing"));
  EXPECT_THAT(result.groups, ElementsAre("n[3-6]"));
}

TEST(Grouping, AMissingGpuIsNoticedWithNoCountGiven) {
  const std::string h100 = " model=NVIDIA-H100-80GB-HBM3\n";
  EXPECT_THAT(certify(all_reduce(), "n[1-3] gpus=8" + h100 + "n4 gpus=7" + h100).findings(),
              ElementsAre("n4 GpuMissing"));
  EXPECT_THAT(certify(all_reduce(), "n1 gpus=8" + h100 + "n[2-3] gpus=6" + h100).findings(),
              ElementsAre("n2 GpuMissing", "n3 GpuMissing"));
  EXPECT_THAT(certify(all_reduce(), "n1 gpus=7" + h100).findings(), ElementsAre("n1 GpuMissing"));
  EXPECT_THAT(certify(all_reduce(), "n[1-2] gpus=8" + h100 + "n3 gpus=0" + h100).findings(),
              ElementsAre("n3 GpuMissing"));
}

TEST(Grouping, NodesThatAreBuiltWithFewerGpusAreNotAccused) {
  const std::string h100 = " model=NVIDIA-H100-80GB-HBM3\n";
  EXPECT_EQ(certify(all_reduce(), "n[1-3] gpus=4" + h100).outcome(), "passed");
  EXPECT_THAT(certify(all_reduce(),
                      "n[1-3] gpus=8" + h100 + "s[1-2] gpus=4 node.kubernetes.io/instance-type=small" + h100)
                  .groups,
              ElementsAre("s[1-2]", "n[1-3]"));
  const Result overasked = certify(all_reduce("gpusPerNode: 8"), "n[1-3] gpus=4 model=NVIDIA-GB200");
  EXPECT_THAT(overasked.findings(), IsEmpty());
  EXPECT_THAT(overasked.untested(), ElementsAre("n[1-3] Misconfigured"));
}

TEST(Grouping, AnExpectedNodeThatIsMissingOrDifferentFails) {
  const Result result = certify(all_reduce("expectedInventory: {nodes: ['n[1-4]'], gpuProduct: h100}"),
                                "n[1-2] model=NVIDIA-H100\nn3 model=NVIDIA-A100");
  EXPECT_THAT(result.findings(), ElementsAre("n4 NodeMissing", "n3 WrongGpuModel"));
  EXPECT_EQ(certify(all_reduce("expectedInventory: {nodeCount: 3}"), "n[1-2] gpus=8").outcome(), "failed");
  EXPECT_EQ(certify(all_reduce("expectedInventory: {nodeCount: 2}"), "n[1-2] gpus=8").outcome(), "passed");
}

// NVIDIA/aicr #2683: pairs on 1,000 nodes started 500 jobs, with no way to cap them.
TEST(Grouping, MaxNodesCapsTheFootprint) {
  const Result result = certify(all_reduce("nodesPerJob: 2, maxNodes: 10"), "n[1-1000] gpus=8");
  EXPECT_EQ(result.groups.size(), 5);
  EXPECT_THAT(result.untested(), ElementsAre("n[11-1000] NodeCap"));
  EXPECT_EQ(result.outcome(), "could-not-test");
}

TEST(Grouping, ThePreviewIsWhatRunsAndEveryNodeRunsInEveryIteration) {
  Random random(7);
  const Strings scales = {"intra-node", "intra-rack", "full-scale"};
  for (int trial = 0; trial < 40; ++trial) {
    const size_t count = 1 + random.below(30);
    std::string nodes;
    for (size_t i = 0; i < count; ++i)
      nodes += fmt::format("n{} gpus=8 model=m{} clique=c{}\n", i, random.below(2), random.below(4));
    const std::string spec = all_reduce(fmt::format("testScale: {}, nodesPerJob: {}, repeatCount: 2",
                                                    scales[random.below(3)], 1 + random.below(7)));
    muster::Run preview = plan(spec, nodes);
    plan_ahead(preview);
    const Result result = certify(spec, nodes);
    ASSERT_EQ(result.all_launches.size(), preview.workflows[0].jobs.size()) << spec;
    std::set<std::pair<std::string, int>> covered;
    for (size_t i = 0; i < result.all_launches.size(); ++i) {
      const Job& job = preview.workflows[0].jobs[i];
      EXPECT_EQ(result.all_launches[i].job, job.name);
      EXPECT_EQ(result.all_launches[i].nodes, job.trial.nodes);
      for (const std::string& node : job.trial.nodes) covered.emplace(node, job.trial.iteration);
    }
    EXPECT_EQ(covered.size(), 2 * count) << spec;
  }
}

}  // namespace
}  // namespace muster::test
