#include <set>

#include "simulated_check.h"

namespace muster::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using namespace std::chrono_literals;

const std::string kWithinRacks = "kinds: [{name: dp, expression: rank / 32}]";
const std::string kFourWay = "framework: megatron, tp: 8, pp: 2, ep: 4";

std::string oversubscribed(int seed) {
  return "racks: 4, nodesPerRack: 6, noise: 0.03, hiccups: 0.02, tiers: [{oversubscription: 4}], seed: " +
         std::to_string(seed);
}

TEST(Preflight, TheRoundsOfAHealthyGangDoNotGrowWithIt) {
  for (const std::string& layout :
       {kThreeWay, kThreeWay + ", ep: 16, etp: 1", std::string("framework: megatron, tp: 8")}) {
    const SimulatedCheck small("racks: 4, nodesPerRack: 16", layout);
    const SimulatedCheck large("racks: 32, nodesPerRack: 16", layout);
    EXPECT_EQ(large.verdict(), "passed") << large.text();
    EXPECT_EQ(large.summary().rounds, small.summary().rounds) << layout;
    EXPECT_LE(large.summary().rounds, 9) << layout;
  }
}

TEST(Preflight, NodesComeFirstAndThenEachGroupWithItsOwnTraffic) {
  const SimulatedCheck check(kSixteen, "framework: megatron, tp: 8, pp: 4, ep: 2");
  std::set<std::string> commands;
  for (const Job& job : check.jobs()) {
    const Strings& words = check.run.workflows[0].spec.cohorts[job.trial.cohort].workload.command;
    EXPECT_EQ(words[0] == "gemm", job.round == 1);
    if (job.trial.nodes[0] == "node-001" && job.round > 1)
      commands.insert(job.trial.domain + " " + words[0] + " " + compress_hostlist(job.trial.nodes));
  }
  EXPECT_THAT(commands, testing::UnorderedElementsAre(
                            "etp/0, tp/0 all-reduce node-001", "dp/0-7 all-reduce node-[001-004]",
                            "pp/0-7 sendrecv node-[001,005]", "ep/0-7 alltoall node-[001-002]",
                            "edp/0-7 all-reduce node-[001,003]",
                            // A neighbour that tells a node from its uplink, and the uplink alone.
                            "dp/0-7 all-reduce node-[001-002]", " all-reduce node-[001,013]"));
}

TEST(Preflight, NamesTheNodeAndItsGroups) {
  const SimulatedCheck check(with_fault(kSixteen, "kind: slow-nic, node: node-007"), kThreeWay);
  ASSERT_EQ(check.verdict(), "node-007 Slow") << check.text();
  EXPECT_EQ(check.summary().message, "node-007 is at fault, in dp/8-15, pp/16-23");
  EXPECT_TRUE(check.summary().blocked);
  EXPECT_EQ(exit_status_of(check.summary()), 1);
}

TEST(Preflight, FindsEachKindOfFaultInEachShapeOfJob) {
  const std::map<std::string, std::string> faults = {
      {"slow-nic", "Slow"},        {"slow-gpu", "Slow"},    {"dead-nic", "WorkloadFailed"},
      {"crash", "WorkloadFailed"}, {"hang", "JobTimedOut"}, {"wrong-data", "WrongData"}};
  const std::vector<std::pair<std::string, std::string>> jobs = {
      {kSixteen, kThreeWay},
      {kSixteen, "framework: megatron, tp: 8"},
      {kSixteen, "framework: megatron, tp: 8, pp: 16"},
      {kSixteen, "framework: vllm, tp: 16"},
      {kSixteen, kWithinRacks},
      {"racks: 1, nodesPerRack: 3", "framework: megatron, tp: 8, pp: 3"},
      {"racks: 1, nodesPerRack: 3", "framework: megatron"},
      {"racks: 1, nodesPerRack: 4", "framework: megatron, tp: 8, pp: 2"},
      {"racks: 4, nodesPerRack: 4, gpuModel: NVIDIA-GB200", "framework: megatron, tp: 16"}};
  for (const auto& [cluster, layout] : jobs) {
    for (const auto& [fault, reason] : faults) {
      const SimulatedCheck check(with_fault(cluster, "node: node-002, kind: " + fault), layout);
      EXPECT_EQ(check.verdict(), "node-002 " + reason)
          << fault << " in " << layout << " on " << cluster << "\n"
          << check.text();
    }
  }
}

TEST(Preflight, APathThatNoGroupCrossesCannotFailTheJob) {
  for (const char* fault :
       {"kind: crash, switch: leaf-02", "kind: lossy-uplink, switch: leaf-02, factor: 0.1"}) {
    for (const std::string& cluster :
         {kSixteen, kSixteen + ", topologyLabels: false", std::string("racks: 2, nodesPerRack: 4")}) {
      EXPECT_EQ(SimulatedCheck(with_fault(cluster, fault), kWithinRacks).verdict(), "passed");
      const SimulatedCheck whole(with_fault(cluster, fault), kWithinRacks, {.whole_gang = true});
      ASSERT_EQ(whole.summary().result, Outcome::kFailed) << whole.text();
      for (const Finding& finding : whole.summary().findings) {
        EXPECT_THAT(finding.kind, testing::AnyOf(FindingKind::kUplink, FindingKind::kGroup)) << whole.text();
        EXPECT_THAT(finding.jobs, Contains("gang/0"));
      }
    }
  }
}

TEST(Preflight, NoiseHiccupsAndOversubscriptionStopNoJob) {
  for (int seed = 1; seed <= 20; ++seed) {
    const SimulatedCheck check(oversubscribed(seed), kFourWay);
    EXPECT_EQ(check.verdict(), "passed") << seed << "\n" << check.text();
  }
}

TEST(Preflight, OnAnOversubscribedNetworkNoSoundUplinkIsNamedBesideTheFault) {
  const std::map<std::string, std::string> culprits = {
      {"kind: lossy-uplink, switch: leaf-02, factor: 0.1", "leaf-02"},
      {"kind: weak-uplink, switch: leaf-02, factor: 0.2", "leaf-02"},
      {"kind: dead-nic, node: node-002", "node-002"},
      {"kind: wrong-data, node: node-002", "node-002"}};
  for (const auto& [fault, culprit] : culprits) {
    int named = 0;
    for (int seed = 1; seed <= 12; ++seed) {
      const SimulatedCheck check(with_fault(oversubscribed(seed), fault), kFourWay);
      EXPECT_EQ(check.summary().result, Outcome::kFailed);
      for (const Finding& finding : check.summary().findings) {
        named += finding.name == culprit ? 1 : 0;
        EXPECT_TRUE(finding.name == culprit || finding.kind == FindingKind::kGroup) << seed << "\n"
                                                                                    << check.text();
      }
    }
    EXPECT_GE(named, 11) << fault;
  }
}

TEST(Preflight, AnUplinkThatSlowsEveryLoadedGroupAlikeIsNoPass) {
  for (int seed = 1; seed <= 20; ++seed) {
    const SimulatedCheck check(
        with_fault("racks: 3, nodesPerRack: 4, hiccups: 0.01, seed: " + std::to_string(seed),
                   "kind: lossy-uplink, switch: leaf-02"),
        kThreeWay);
    EXPECT_THAT(check.verdict(), testing::AnyOf("leaf-02 Slow", "could-not-test", testing::StartsWith("pp/")))
        << seed << "\n"
        << check.text();
  }
}

TEST(Preflight, AThresholdCatchesWhatSlowsAllGroupsAlike) {
  const std::string slow = with_fault(kSixteen, "kind: slow-nic, node: 'node-[001-016]'");
  EXPECT_EQ(SimulatedCheck(slow, kThreeWay).verdict(), "passed");
  const SimulatedCheck check(slow, kThreeWay + ", traffic: {dp: {threshold: value > 300}}");
  EXPECT_EQ(check.verdict(),
            "dp/0 ValidationFailed, dp/8 ValidationFailed, dp/16 ValidationFailed, dp/24 ValidationFailed");
}

TEST(Preflight, TwoNodesAloneWorkButHaveNoReference) {
  const SimulatedCheck check("racks: 1, nodesPerRack: 2", "framework: megatron, tp: 8");
  EXPECT_EQ(check.verdict(), "passed");
  EXPECT_THAT(check.summary().warnings, Contains(HasSubstr("no other group is like dp/0-7")));
}

TEST(Preflight, WhatBlamesNoHardwareLetsTheJobStartUnlessItIsToBlock) {
  for (const char* fault :
       {"kind: busy-gpu, node: node-003", "kind: dead-nic, node: 'node-[001-016]'",
        "kind: no-launch, node: 'node-[001-016]'", "kind: dead-agent, node: node-005, after: 3s"}) {
    const SimulatedCheck allowed(with_fault(kSixteen, fault), kThreeWay);
    EXPECT_EQ(allowed.verdict(), "could-not-test") << fault << "\n" << allowed.text();
    EXPECT_EQ(exit_status_of(allowed.summary()), 0);
    EXPECT_THAT(allowed.summary().warnings, Contains(HasSubstr("the job starts unproven")));
    const SimulatedCheck blocked(with_fault(kSixteen, fault), kThreeWay,
                                 {.on_could_not_test = preflight::OnCouldNotTest::kBlock});
    EXPECT_EQ(exit_status_of(blocked.summary()), 3);
  }
}

// NVSentinel 1363: a diagnostic that was merely busy got a node cordoned.
TEST(Preflight, ABusyGpuIsTriedAFewTimesAndNeverBlamed) {
  const SimulatedCheck check(with_fault(kSixteen, "kind: busy-gpu, node: node-003"), kThreeWay);
  EXPECT_EQ(std::ranges::count_if(check.jobs(),
                                  [](const Job& job) {
                                    return job.trial.domain.empty() && contains(job.trial.nodes, "node-003");
                                  }),
            3);
  std::set<std::string> groups_tried;
  for (const Job& job : check.jobs()) {
    if (job.trial.domain.empty() || !contains(job.trial.nodes, "node-003")) continue;
    const std::string group = job.trial.domain + " on " + compress_hostlist(job.trial.nodes);
    EXPECT_TRUE(groups_tried.insert(group).second) << group << " was tried twice";
  }
  EXPECT_THAT(check.summary().message, testing::StartsWith("node-003: "));
  EXPECT_THAT(check.summary().findings, testing::IsEmpty());
}

TEST(Preflight, KeepsToItsBudget) {
  const SimulatedCheck check(kSixteen, "framework: megatron, tp: 8, pp: 2, cp: 2, ep: 2", {.budget = 12s});
  EXPECT_EQ(check.verdict(), "could-not-test") << check.text();
  EXPECT_LE(check.summary().took, 12s);
  EXPECT_THAT(check.summary().warnings, Contains("the budget of 12s ran out"));
}

TEST(Preflight, WithoutTheOrderABadNodeIsStillFoundAndABadPathIsOnlyAWarning) {
  EXPECT_EQ(
      SimulatedCheck(with_fault(kSixteen, "kind: slow-nic, node: node-007"), kThreeWay, {}, "c10d").verdict(),
      "node-007 Slow");
  const SimulatedCheck check(with_fault("racks: 2, nodesPerRack: 4, topologyLabels: false",
                                        "kind: lossy-uplink, switch: leaf-02, factor: 0.1"),
                             kThreeWay, {}, "c10d");
  EXPECT_EQ(check.verdict(), "passed") << check.text();
  EXPECT_THAT(check.summary().warnings, Contains(HasSubstr("the job may not join these two")));
}

TEST(Preflight, NcclThatHangsWithinEveryNodeBlamesNone) {
  for (const char* cluster : {"racks: 1, nodesPerRack: 1", "racks: 1, nodesPerRack: 4"}) {
    SimulatedCheck check(cluster, "kinds: [{name: tp, expression: rank / 8}]");
    // The simulator has no fault that spares the matrix product, so each group's run becomes two that hung.
    Workflow& workflow = check.run.workflows[0];
    for (Job job : std::exchange(workflow.jobs, {})) {
      if (job.round > 1) {
        job.result->outcome = Outcome::kFailed;
        job.result->reason = Reason::kJobTimedOut;
        job.result->workload_succeeded = false;
        job.result->observation = {};
        workflow.jobs.push_back(job);
        job.name += "-again";
      }
      workflow.jobs.push_back(job);
    }
    workflow.conclusion.reset();
    check.result = preflight::result_of(check.run, {});
    EXPECT_EQ(check.verdict(), "could-not-test") << check.text();
  }
}

}  // namespace
}  // namespace muster::test
