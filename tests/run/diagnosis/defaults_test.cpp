// The verdicts that a run gives with no threshold and no flag. Where chance has a part, they are rates over
// seeds.

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "diagnosis.h"

namespace muster::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const std::string kGpuAllReduce = "communication/gpu-all-reduce";

Diagnosis certified(const std::string& cluster, const std::string& category = kGpuAllReduce,
                    const std::string& options = {}) {
  return Diagnosis(simulate(cluster, category, options));
}

/// How many of `seeds` clusters end as `expected`.
int times(int seeds, const std::string& expected, const std::function<Diagnosis(const std::string&)>& run) {
  int count = 0;
  for (int seed = 1; seed <= seeds; ++seed)
    count += run(fmt::format("seed: {}, ", seed)).summary() == expected ? 1 : 0;
  return count;
}

TEST(Defaults, ASlowFullScaleRunEndsWithThePartsName) {
  for (const double factor : {0.1, 0.5, 0.85}) {
    const Diagnosis run = certified(
        fmt::format("racks: 4, nodesPerRack: 8, faults: [{{kind: slow-nic, node: node-007, factor: {}}}]",
                    factor),
        kNccl, "minBytes: 16G");
    EXPECT_THAT(run.verdict.standing.failed, ElementsAre("node-007")) << factor;
    EXPECT_EQ(run.verdict.standing.passed.size(), 31) << factor;
    const ExpectedSpeed expected = run.conclusion().findings.at(0).expected.value();
    EXPECT_NEAR(expected.healthy, 375, 20);
    EXPECT_NEAR(expected.least / expected.healthy, 0.92, 0.001);
  }
}

TEST(Defaults, APartThatIsSlowEnoughExplainsATimeout) {
  const Diagnosis run =
      certified("racks: 8, nodesPerRack: 16, faults: [{kind: slow-nic, node: node-023, factor: 0.1}]", kNccl);
  EXPECT_EQ(run.jobs().at(0).result->reason, Reason::kJobTimedOut);
  EXPECT_THAT(run.verdict.standing.failed, ElementsAre("node-023"));
  EXPECT_EQ(run.verdict.standing.passed.size(), 127);
}

TEST(Defaults, AGroupThatCrashesOrHangsEndsWithThePartsName) {
  EXPECT_EQ(certified("racks: 4, nodesPerRack: 8, faults: [{kind: dead-nic, node: node-020}]").summary(),
            "node node-020 WorkloadFailed");
  EXPECT_EQ(certified("racks: 4, nodesPerRack: 8, faults: [{kind: hang, node: node-020}]").summary(),
            "node node-020 JobTimedOut");
  EXPECT_EQ(certified("racks: 4, nodesPerRack: 8, faults: [{kind: lossy-uplink, switch: leaf-03}]").summary(),
            "uplink leaf-03 Slow");
}

TEST(Defaults, AMissedThresholdEndsWithThePartsNameToo) {
  const std::string cluster = "racks: 2, nodesPerRack: 8, faults: [{kind: slow-nic, node: node-007}]";
  EXPECT_EQ(certified(cluster, kGpuAllReduce, "thresholds: {busBandwidthGBps: value >= 300}").summary(),
            "nic node-007 ValidationFailed rail0");
  const Diagnosis accepted =
      certified(cluster, kGpuAllReduce, "thresholds: {busBandwidthGBps: value >= 100}");
  EXPECT_EQ(accepted.summary(), "passed");
  EXPECT_EQ(accepted.jobs().size(), 1);
}

TEST(Defaults, TrainingRailsAndBurnInsAreFollowedUpAlike) {
  const std::string cluster = "racks: 2, nodesPerRack: 8, faults: [{kind: slow-nic, node: node-007}]";
  for (const auto& [category, options] : {std::pair("training/nemotron5-8b", ""),
                                          {"communication/gpu-rails", ""},
                                          {"stress/burn-in", "duration: 20m"}})
    EXPECT_THAT(certified(cluster, category, options).verdict.standing.failed, ElementsAre("node-007"))
        << category;
}

TEST(Defaults, TheBetterPeersSetTheLevelWhenMostAreSlow) {
  Strings faults;
  for (int gpu = 0; gpu < 8; ++gpu)
    faults.push_back(fmt::format("{{kind: slow-gpu, node: 'node-[001-007]', device: {}, factor: 0.7}}", gpu));
  const Diagnosis run = certified("faults: [" + join(faults, ", ") + "]", "compute/gemm");
  EXPECT_THAT(run.verdict.standing.passed, ElementsAre("node-008"));
  EXPECT_EQ(run.verdict.standing.failed.size(), 7);
}

TEST(Defaults, ASlowFleetIsNoPassUntilItsLevelIsAccepted) {
  const std::string cluster = "faults: [{kind: slow-nic, node: 'node-[001-008]', factor: 0.12}]";
  for (const std::string scale : {"testScale: full-scale", "testScale: diagnose"}) {
    const Diagnosis slow = certified(cluster, kGpuAllReduce, scale);
    ASSERT_EQ(slow.summary(), "untested node-[001-008] CommonCause");
    const std::string& message = slow.conclusion().untested[0].message;
    const std::string threshold = message.substr(message.find("value >= "));
    EXPECT_EQ(certified(cluster, kGpuAllReduce,
                        fmt::format("{}, thresholds: {{busBandwidthGBps: '{}}}", scale, threshold))
                  .summary(),
              "passed")
        << message;
  }
  EXPECT_EQ(certified("rails: 2, nicGBps: 25").summary(), "passed");
}

TEST(Defaults, EveryGenerationOfGpuPassesWhenItIsHealthy) {
  for (const char* model : {"A100-SXM4-80GB", "H100-80GB-HBM3", "H200", "B200", "GB200", "GB300"}) {
    for (const char* category : {"compute/gemm", "memory/bandwidth", "memory/host-copy", "memory/peer-copy",
                                 "communication/gpu-all-reduce"})
      EXPECT_EQ(certified(fmt::format("gpuModel: NVIDIA-{}", model), category).summary(), "passed")
          << model << category;
  }
}

TEST(Defaults, APassSaysWhatItHasNotShown) {
  EXPECT_THAT(certified("racks: 2").conclusion().caveats,
              ElementsAre(HasSubstr("uplinks were never under full load")));
  EXPECT_THAT(certified("racks: 1, nodesPerRack: 2", "communication/cpu-all-reduce").conclusion().caveats,
              ElementsAre("nothing could judge the speed"));
  EXPECT_THAT(certified("racks: 1").conclusion().caveats, testing::IsEmpty());
  EXPECT_THAT(Diagnosis("racks: 3", "saturateUplinks: true").conclusion().caveats, testing::IsEmpty());
}

TEST(Defaults, HiccupsFailNobody) {
  const auto each_node = [](const std::string& seed) {
    return certified(seed + "racks: 8, nodesPerRack: 16, hiccups: 0.03, noise: 0.03", "compute/gemm");
  };
  EXPECT_EQ(times(10, "passed", each_node), 10);
  const auto whole = [](const std::string& seed) {
    return certified(seed + "racks: 2, nodesPerRack: 8, hiccups: 0.03, noise: 0.03", kGpuAllReduce,
                     "minBytes: 8G");
  };
  EXPECT_GE(times(40, "passed", whole), 39);
}

TEST(Defaults, WrongDataIsNotForgottenOverPassesOrSlowParts) {
  const Diagnosis run = certified(
      "racks: 2, nodesPerRack: 8, faults: [{kind: slow-nic, node: node-002}, {kind: wrong-data, node: "
      "node-011, minGroupSize: 16}]");
  EXPECT_THAT(run.verdict.standing.passed, testing::Not(testing::Contains("node-011")));
  EXPECT_THAT(run.summary(), HasSubstr("node-011 WrongData"));
}

TEST(Defaults, FlowsThatShareACableConvictNoUplink) {
  for (const std::string network : {"collisions: 0.3", "collisions: 0.2, collisionFactor: 0.55"}) {
    const std::string cluster = network + ", racks: 8, nodesPerRack: 8, noise: 0.015";
    EXPECT_GE(times(20, "passed",
                    [&](const std::string& seed) { return Diagnosis(seed + cluster, "minBytes: 16G"); }),
              19)
        << network;
    const auto with_fault = [&](const std::string& seed) {
      return Diagnosis(seed + cluster + ", faults: [{kind: lossy-uplink, switch: leaf-03, factor: 0.4}]",
                       "minBytes: 16G");
    };
    EXPECT_GE(times(10, "uplink leaf-03 Slow", with_fault), 9) << network;
  }
}

TEST(Defaults, ALargeRunWhosePeerCollidedClearsNoNodeThatFailsEveryPair) {
  const Diagnosis run = certified(
      "seed: 485, racks: 3, nodesPerRack: 16, noise: 0.02, nodeSpread: 0.003, hiccups: 0, collisions: 0.3, "
      "faults: [{kind: slow-gpu, node: node-014, factor: 0.7}]");
  EXPECT_THAT(run.summary(), HasSubstr("node-014"));
}

TEST(Defaults, ABadPairsOwnRunsDoNotPassForCollisions) {
  const std::string cluster =
      "racks: 12, nodesPerRack: 4, faults: [{kind: bad-pair, node: 'node-[013,046]'}]";
  EXPECT_EQ(times(10, "passed",
                  [&](const std::string& seed) { return Diagnosis(seed + cluster, "minBytes: 16G"); }),
            0);
}

TEST(Defaults, ARackOfSlowGpusIsNotItsSwitch) {
  for (const std::string model : {"H100-80GB-HBM3", "GB200"}) {
    const Diagnosis run("gpuModel: NVIDIA-" + model +
                        ", racks: 4, nodesPerRack: 8, faults: [{kind: slow-gpu, node: 'node-[009-016]'}]");
    EXPECT_EQ(run.conclusion().findings.size(), 8) << run.summary();
    EXPECT_EQ(compress_hostlist(run.verdict.standing.failed), "node-[009-016]") << model;
  }
}

TEST(Defaults, TwoSlowNodesUnderALeafOfThreeAreNotTheirSwitch) {
  const auto run = [](const std::string& seed) {
    return Diagnosis(seed + "racks: 4, nodesPerRack: 3, faults: [{kind: slow-nic, node: 'node-[004-005]'}]",
                     "minBytes: 16G");
  };
  EXPECT_GE(times(20, "nic node-004 Slow; nic node-005 Slow", run), 19);
}

TEST(Defaults, ANicThatTheTreeWouldHideIsFoundInASmallCluster) {
  const std::string cluster =
      "racks: 1, nodesPerRack: 6, hiccups: 0.01, faults: [{kind: slow-nic, node: node-004, factor: 0.75}]";
  EXPECT_GE(times(20, "nic node-004 Slow",
                  [&](const std::string& seed) { return Diagnosis(seed + cluster, "minBytes: 16G"); }),
            19);
  const Diagnosis in_pairs = certified(cluster, kGpuAllReduce, "nodesPerJob: 2");
  for (const Job& job : in_pairs.jobs())
    EXPECT_FALSE(job.trial.ring) << "the user's own pairs need peers like them";
}

TEST(Defaults, AClosingRunThatIsSlowAgainIsNoPass) {
  const Diagnosis run(
      "racks: 4, nodesPerRack: 8, faults: [{kind: slow-nic, node: 'node-[001-032]', factor: 0.3, "
      "minGroupSize: 32}]");
  EXPECT_EQ(run.summary(), "untested node-[001-032] CommonCause");
}

}  // namespace
}  // namespace muster::test
