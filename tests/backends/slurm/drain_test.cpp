#include "run/convictions/drain.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "backends/sim/simulation.h"
#include "base/error.h"
#include "run/convictions/limit.h"

namespace muster {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr const char* kCategory = "communication/nccl-all-reduce";
constexpr const char* kDiagnosis = "testScale: diagnose, minBytes: 16M";

class Drains : public testing::Test {
 protected:
  /// Of 16 nodes, which are all idle unless `states` says otherwise.
  Strings plan(const std::string& faults, double percent = 100, const std::string& options = kDiagnosis) {
    muster::Run run =
        test::simulate("racks: 4, nodesPerRack: 4, faults: [" + faults + "]", kCategory, options);
    run.header.id = std::to_string(++runs);
    // Simulated clocks run ahead, and would date a conviction after the next run.
    for (Conviction& one : known) one.since = {};
    run.header.simulated = simulated;
    run.status.halt = halt;
    slurm::NodeTable table;
    for (const Node& node : run.cluster.nodes()) {
      const auto reason = drained.find(node.name);
      table.nodes[node.name] = reason == drained.end()
                                   ? slurm::NodeInfo{.state = "idle"}
                                   : slurm::NodeInfo{.state = "drained", .reason = reason->second};
    }
    const Verdict verdict = judge_run(run);
    history::weigh_run(run, verdict, known);
    const DrainPlan planned = plan_drains(run, verdict, known, table, percent);
    warnings = planned.warnings;
    Strings lines;
    for (const NodeAction& action : planned.actions) lines.push_back(action.node + " " + action.action);
    if (!planned.actions.empty()) last_reason = planned.actions.back().reason;
    return lines;
  }
  /// As release cb78513 wrote it, in a run that is not in this state folder.
  static std::string ours(const char* charge, const char* category = kCategory) {
    return fmt::format("muster: {}: {} (run 0)", category, charge);
  }

  std::map<std::string, std::string> drained;
  history::Convictions known;
  int runs = 0;
  bool simulated = false;
  std::optional<Halt> halt;
  Strings warnings;
  std::string last_reason;
};

TEST_F(Drains, OnlyNodesThatAreSingledOutAreDrained) {
  EXPECT_THAT(plan("{kind: slow-gpu, node: node-003}"), ElementsAre("node-003 drained"));
  EXPECT_EQ(last_reason, "muster: communication/nccl-all-reduce: Slow (run 1); muster retest node-003");
  EXPECT_THAT(plan("{kind: lossy-uplink, switch: leaf-02}"), IsEmpty());
  EXPECT_THAT(plan("", 100, "thresholds: {busBandwidthGBps: value > 100000}"), IsEmpty());
}

TEST_F(Drains, AFaultThatShowedOnlyAcrossNodesIsNotClearedWithinOne) {
  const std::string within = "testScale: intra-node";
  ASSERT_THAT(plan("{kind: dead-nic, node: node-003}"), ElementsAre("node-003 drained"));
  drained["node-003"] = last_reason;
  EXPECT_THAT(plan("{kind: dead-nic, node: node-003}", 100, within), IsEmpty());
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("node-003 stays drained")));
  EXPECT_THAT(plan(""), ElementsAre("node-003 resumed"));

  known.clear();
  drained["node-003"] = ours("WorkloadFailed across nodes");
  EXPECT_THAT(plan("", 100, within), IsEmpty());
  EXPECT_THAT(plan("", 100, "nodesPerJob: 2"), ElementsAre("node-003 resumed"));

  drained.clear();
  ASSERT_THAT(plan("{kind: crash, node: node-003}", 100, within), ElementsAre("node-003 drained"));
  drained["node-003"] = last_reason;
  EXPECT_THAT(plan("", 100, within), ElementsAre("node-003 resumed"));
}

TEST_F(Drains, ASimulatedOrUnfinishedRunChangesNothing) {
  drained["node-009"] = ours("Slow");
  simulated = true;
  EXPECT_THAT(plan("{kind: slow-gpu, node: node-003}"), IsEmpty());
  simulated = false;
  halt = Halt{};
  EXPECT_THAT(plan("{kind: slow-gpu, node: node-003}"), IsEmpty());
}

TEST_F(Drains, TheLimitCountsEarlierDrainsButNotOtherPeoples) {
  const std::string faults = "{kind: crash, node: 'node-[001,006,011]'}";
  drained["node-016"] = "fan";
  EXPECT_EQ(plan(faults, 12.5).size(), 2);
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("only 2 of 16 nodes (12.5%)")));
  drained["node-015"] = ours("WrongData", "compute/gemm");
  EXPECT_EQ(plan(faults, 12.5).size(), 1);
  EXPECT_THAT(plan(faults, 0), IsEmpty());
}

TEST_F(Drains, SomeoneElsesReasonIsNeverReplacedOrLifted) {
  drained = {{"node-003", "fan"}, {"node-004", "psu"}, {"node-005", ours("Slow") + ", and RMA 12"}};
  EXPECT_THAT(plan("{kind: slow-gpu, node: node-003}"), IsEmpty());
  EXPECT_THAT(warnings, testing::Contains("node-003 is left as it is: Slurm has it drained: fan"));
}

TEST_F(Drains, OnlyATestThatCouldFailAgainResumesANode) {
  drained = {{"node-001", ours("Slow")},
             {"node-002", ours("WrongData")},
             {"node-003", ours("WrongData", "compute/gemm")},
             {"node-004", ours("ValidationFailed")}};
  EXPECT_THAT(plan("", 100, ""), ElementsAre("node-002 resumed"));
  EXPECT_THAT(plan(""), ElementsAre("node-001 resumed", "node-002 resumed"));
  EXPECT_THAT(plan("", 100, "thresholds: {busBandwidthGBps: value > 1}"),
              ElementsAre("node-002 resumed", "node-004 resumed"));
  // Convicted again, it gets a reason that names its test.
  EXPECT_THAT(plan("{kind: slow-gpu, node: node-001}"), ElementsAre("node-001 drained", "node-002 resumed"));
}

TEST_F(Drains, ANodeStaysDrainedUntilItIsClearedOfEveryCharge) {
  drained["node-003"] = ours("WrongData", "workload/run train");
  EXPECT_THAT(plan("{kind: slow-gpu, node: node-003}"), ElementsAre("node-003 drained"));
  EXPECT_EQ(last_reason,
            "muster: workload/run train: WrongData, communication/nccl-all-reduce: Slow (run 1); muster "
            "retest node-003");
  drained["node-003"] = last_reason;
  EXPECT_THAT(plan(""), ElementsAre("node-003 drained"));
  EXPECT_EQ(last_reason, "muster: workload/run train: WrongData; muster retest node-003");
}

TEST_F(Drains, ARunFromAnotherStateFolderResumesNoNodeWhoseTestIsKept) {
  plan("{kind: slow-gpu, node: node-003}");
  drained["node-003"] = last_reason;
  const history::Convictions first = std::exchange(known, {});
  EXPECT_THAT(plan(""), IsEmpty());
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("its test is in the state folder that has run 1")));
  known = first;
  EXPECT_THAT(plan(""), ElementsAre("node-003 resumed"));
}

TEST_F(Drains, ADiagnosisAmongNodesThatAreAllAsSlowResumesNone) {
  plan("{kind: slow-gpu, node: node-003}");
  const std::string all_slow = "{kind: slow-gpu, node: 'node-[001-016]', factor: 0.7}";
  // Also where the older release drained it, so long as its run is stored.
  for (const std::string& reason :
       {std::string(last_reason), fmt::format("muster: {}: Slow (run 1)", kCategory)}) {
    drained["node-003"] = reason;
    EXPECT_THAT(plan(all_slow), IsEmpty());
  }
  EXPECT_THAT(plan(""), ElementsAre("node-003 resumed"));
}

TEST_F(Drains, PastTheLimitADeadNodeGoesBeforeASlowOne) {
  EXPECT_THAT(plan("{kind: slow-gpu, node: node-003}, {kind: dead-nic, node: node-011}", 10),
              ElementsAre("node-011 drained"));
  EXPECT_THAT(warnings, ElementsAre(testing::EndsWith("node-003")));
}

TEST(Shares, AreRoundedDownToAtLeastOneNode) {
  EXPECT_EQ(share_of(8, parse_percent("10%", "--limit")), 1);
  EXPECT_EQ(share_of(1999, parse_percent("0.5", "--limit")), 9);
  for (const char* bad : {"", "%", "-1", "101%", "a tenth"})
    EXPECT_THROW(parse_percent(bad, "--limit"), InvalidInput);
}

}  // namespace
}  // namespace muster
