#include <fmt/core.h>
#include <gmock/gmock.h>

#include "run/diagnosis/diagnosis.h"

namespace muster::test {
namespace {

/// Sixteen nodes with two rails. Ports 5 to 8 of a leaf are its uplinks.
Diagnosis on_cables(const std::string& faults, const std::string& cabling = "", int seed = 1,
                    const std::string& more = "nicGBps: 2",
                    const std::string& options = "saturateUplinks: true") {
  return Diagnosis(
      fmt::format(
          "racks: 4, nodesPerRack: 4, rails: 2, seed: {}, hiccups: 0.005, {}, cabling: {{{}}}, faults: [{}]",
          seed, more, cabling, faults),
      options, "communication/gpu-all-reduce");
}

std::string named_cables(const Diagnosis& diagnosis) {
  Strings names;
  for (const Finding& one : diagnosis.conclusion().findings) {
    if (one.direction)
      names.push_back(
          fmt::format("{}{} {}", one.name, one.device.empty() ? "" : ":" + one.device, name_of(one.reason)));
  }
  std::ranges::sort(names);
  return join(names, "; ");
}

TEST(Cables, EachKindOfFaultIsNamedOverSeeds) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", ""},
      {"{kind: slow-cable, cable: 'leaf-02-r1:swp6'}", "leaf-02-r1:swp6 Slow"},
      {"{kind: lossy-cable, cable: 'leaf-02-r1:swp6'}", "leaf-02-r1:swp6 PacketLoss"},
      {"{kind: lossy-cable, cable: 'spine-01:swp3', loss: 1}", "leaf-02-r0:swp5 LinkDown"},
      {"{kind: lossy-cable, cable: 'leaf-01-r0:swp8', underLoad: true}", "leaf-01-r0:swp8 PacketLoss"},
      {"{kind: unplugged-cable, cable: 'leaf-03-r0:swp7'}", "leaf-03-r0:swp7 LinkDown"},
      {"{kind: flapping-cable, cable: 'node-007:rail1'}", "node-007:rail1 LinkDown"},
      {"{kind: slow-cable, cable: 'node-001:rail0', factor: 0.7}, {kind: lossy-cable, cable: "
       "'leaf-01-r0:swp5'}",
       "leaf-01-r0:swp5 PacketLoss; node-001:rail0 Slow"}};
  for (const auto& [faults, expected] : cases) {
    int exact = 0;
    std::string other;
    for (int seed = 1; seed <= 10; ++seed) {
      const Diagnosis diagnosis = on_cables(faults, "", seed);
      const bool is_exact = named_cables(diagnosis) == expected &&
                            std::ranges::all_of(diagnosis.conclusion().findings,
                                                [](const Finding& one) { return one.direction.has_value(); });
      exact += is_exact ? 1 : 0;
      if (!is_exact) other = diagnosis.summary();
    }
    EXPECT_GE(exact, 10) << faults << ": " << other;
  }
}

TEST(Cables, TheCollectivesStillFindWhatNoFlowCan) {
  EXPECT_EQ(
      on_cables("{kind: lossy-cable, cable: 'leaf-02-r1:swp6'}, {kind: slow-gpu, node: node-006, device: 2}")
          .summary(),
      "gpu node-006 Slow gpu2; cable leaf-02-r1:swp6 PacketLoss");
}

TEST(Cables, WhereACpuCannotFillALinkTheCollectiveLoadsIt) {
  const Diagnosis diagnosis =
      on_cables("{kind: lossy-cable, cable: 'leaf-01-r0:swp8', underLoad: true}", "", 1, "nicGBps: 50");
  EXPECT_EQ(named_cables(diagnosis), "leaf-01-r0:swp8 PacketLoss");
}

TEST(Cables, UplinksAreFilledOnlyWhenAskedFor) {
  const std::string faults =
      "{kind: slow-cable, cable: 'leaf-02-r1:swp6', factor: 0.8}, {kind: slow-cable, cable: "
      "'node-016:rail1'}, {kind: lossy-cable, cable: 'leaf-01-r0:swp5'}";
  EXPECT_EQ(named_cables(on_cables(faults, "", 1, "nicGBps: 2", "")),
            "leaf-01-r0:swp5 PacketLoss; node-016:rail1 Slow");
}

TEST(Cables, ACableBetweenSpineAndCoreIsNotItsSwitch) {
  for (int seed = 1; seed <= 5; ++seed)
    EXPECT_EQ(named_cables(on_cables("{kind: slow-cable, cable: 'spine-05:swp3'}", "racksPerPod: 1", seed)),
              "spine-05:swp3 Slow")
        << seed;
}

TEST(Cables, SilentSwitchesLeaveTheSmallestSetThatNoFlowParts) {
  const Diagnosis diagnosis =
      on_cables("{kind: lossy-cable, cable: 'leaf-02-r0:swp6', loss: 0.1}", "answers: none");
  EXPECT_EQ(named_cables(diagnosis),
            "leaf-02-r0:swp5 PacketLoss; leaf-02-r0:swp6 PacketLoss; leaf-02-r0:swp7 PacketLoss; "
            "leaf-02-r0:swp8 PacketLoss");
  for (const Finding& finding : diagnosis.conclusion().findings) EXPECT_FALSE(finding.convicted);
}

TEST(Cables, SwitchesThatAnswerByTheirRouteConvictNoSoundCable) {
  for (const std::string cabling : {"spines: 2", "spines: 1, cablesPerSpine: 4", "plan: false"}) {
    for (int seed = 1; seed <= 5; ++seed) {
      const Diagnosis diagnosis = on_cables("{kind: lossy-cable, cable: 'leaf-02-r0:swp6', loss: 0.1}",
                                            "answers: return, " + cabling, seed);
      EXPECT_THAT(named_cables(diagnosis), testing::ContainsRegex("leaf-02(-r0:swp6)? PacketLoss"))
          << cabling << seed;
      for (const Finding& one : diagnosis.conclusion().findings)
        EXPECT_TRUE(!one.convicted || one.name == "leaf-02")
            << cabling << seed << ": " << diagnosis.summary();
    }
  }
}

TEST(Cables, RetransmitsConvictANicOnlyIfItsNeighboursHaveNone) {
  const auto with_retransmits = [](const std::string& node) {
    muster::Run run = Diagnosis("racks: 1, nodesPerRack: 10, rails: 2, cabling: {}", "thorough: true",
                                "communication/gpu-all-reduce")
                          .run;
    for (Job& job : run.workflows[0].jobs) {
      job.result->counters.emplace();
      if (job.trial.test.empty() && (node.empty() || contains(job.trial.nodes, node)))
        job.result->counters->push_back({job.trial.nodes[0], "mlx5_1", "packet_seq_err", 4000});
    }
    run.workflows[0].conclusion.reset();
    return named_cables(Diagnosis(std::move(run)));
  };
  EXPECT_EQ(with_retransmits("node-004"), "node-004:rail1 LinkErrors");
  EXPECT_EQ(with_retransmits(""), "");
}

TEST(Cables, WithoutAPlanACableIsNamedByItsHops) {
  // It is cable 41, whose ends are 10.0.0.82 and 10.0.0.83.
  EXPECT_EQ(named_cables(on_cables("{kind: slow-cable, cable: 'leaf-02-r0:swp6'}", "plan: false")),
            "10.0.0.82 Slow");
  EXPECT_EQ(named_cables(on_cables("{kind: lossy-cable, cable: 'leaf-02-r0:swp6', loss: 1}", "plan: false")),
            "leaf-02 LinkDown");
  EXPECT_EQ(on_cables("", "plan: false, answers: switch").summary(), "passed");
}

}  // namespace
}  // namespace muster::test
