#include <gtest/gtest.h>

#include "diagnosis.h"

namespace muster::test {
namespace {

struct Planted {
  std::string name;
  std::string cluster;
  std::string faults;
  std::string expected;
  int most_rounds;
  std::string options;
  std::string category = kNccl;
};

const std::string kRacks = "racks: 4, nodesPerRack: 16";
const std::string kTwoTiers = "racks: 12, nodesPerRack: 8, tiers: [{}, {children: 4}]";
const std::string kCliques = "racks: 3, nodesPerRack: 18, gpuModel: NVIDIA-GB200";
const std::string kOversubscribed =
    "racks: 12, nodesPerRack: 8, tiers: [{oversubscription: 2}, {children: 4, oversubscription: 4}]";
const std::string kProbe = "communication/gpu-all-reduce";

const std::vector<Planted> kPlanted = {
    {"Nothing", kRacks, "", "passed", 3},
    {"NothingButHiccups", kRacks + ", hiccups: 0.05", "", "passed", 7},
    {"NothingInCliques", kCliques, "", "passed", 5},
    {"SlowNic", kRacks, "{kind: slow-nic, node: node-020}", "nic node-020 Slow", 4},
    {"SlowGpu", kRacks, "{kind: slow-gpu, node: node-020}", "node node-020 Slow", 4},
    {"Mild", kRacks, "{kind: slow-gpu, node: node-020, factor: 0.9}", "node node-020 Slow", 4},
    {"TooMildToCount", kRacks, "{kind: slow-gpu, node: node-020, factor: 0.98}", "passed", 5},
    {"Crash", kRacks, "{kind: crash, node: node-064}", "node node-064 WorkloadFailed", 4},
    {"DeadNic", kRacks, "{kind: dead-nic, node: node-001}", "nic node-001 WorkloadFailed", 4},
    {"Hang", kRacks, "{kind: hang, node: node-007}", "node node-007 JobTimedOut", 4},
    {"WrongData", kRacks, "{kind: wrong-data, node: node-007}", "node node-007 WrongData", 4},
    {"NoLaunch", kRacks, "{kind: no-launch, node: node-007}", "untested node-007 LaunchFailed", 4},
    {"DeadAgent", kRacks, "{kind: dead-agent, node: node-007}", "node node-007 AgentLost", 4, "", kProbe},
    {"BusyGpu", kRacks, "{kind: busy-gpu, node: node-007}", "untested node-007 GpuBusy", 4, "", kProbe},
    {"GpuFallsOff", kRacks, "{kind: missing-gpu, node: node-007, device: 2, after: 1s}",
     "gpu node-007 DeviceFault gpu2", 4, "", kProbe},
    {"Nvlink", kCliques, "{kind: slow-nvlink, node: node-030, factor: 0.85}", "nvlink node-030 Slow", 5},
    {"NicBehindNvlink", kCliques, "{kind: slow-nic, node: node-030}", "nic node-030 Slow", 5},
    {"NvlinkInTheOnlyClique", "racks: 1, nodesPerRack: 18, gpuModel: NVIDIA-GB200",
     "{kind: slow-nvlink, node: node-003}", "nvlink node-003 Slow", 6},
    {"SeveralInOneRack", kRacks, "{kind: slow-gpu, node: 'node-[017-019]'}, {kind: crash, node: node-020}",
     "node node-017 Slow; node node-018 Slow; node node-019 Slow; node node-020 WorkloadFailed", 5},
    {"NeedsEightNodes", kRacks, "{kind: slow-nic, node: node-020, minGroupSize: 8}", "node node-020 Slow", 6},
    {"NeedsHalfTheCluster", kRacks, "{kind: crash, node: node-020, minGroupSize: 32}",
     "node node-020 WorkloadFailed", 13},
    {"Intermittent", kRacks, "{kind: slow-gpu, node: node-020, chance: 0.5}", "node node-020 Slow", 14,
     "thorough: true"},
    {"BadPair", "racks: 4, nodesPerRack: 8", "{kind: bad-pair, node: 'node-[003,022]'}",
     "pair node-003 Slow; pair node-022 Slow", 22},

    {"Uplink", kRacks, "{kind: lossy-uplink, switch: leaf-02}", "uplink leaf-02 Slow", 4},
    {"CutUplink", kRacks, "{kind: hang, switch: leaf-02}", "uplink leaf-02 JobTimedOut", 4},
    {"HalfOfTheUplinks", kRacks,
     "{kind: lossy-uplink, switch: leaf-01}, {kind: lossy-uplink, switch: leaf-03}",
     "uplink leaf-01 Slow; uplink leaf-03 Slow", 6},
    {"SpineUplink", kTwoTiers, "{kind: lossy-uplink, switch: spine-02}", "uplink spine-02 Slow", 5},
    {"NodeBehindAnUplink", kRacks, "{kind: lossy-uplink, switch: leaf-02}, {kind: slow-gpu, node: node-020}",
     "uplink leaf-02 Slow; node node-020 Slow", 5},
    {"WeakUplinkUnloaded", kOversubscribed, "{kind: weak-uplink, switch: leaf-05}", "passed", 3},
    {"WeakUplink", kOversubscribed, "{kind: weak-uplink, switch: leaf-05}", "uplink leaf-05 Slow", 6,
     "saturateUplinks: true"},
    {"WeakSpineUplink", kTwoTiers, "{kind: weak-uplink, switch: spine-03}", "uplink spine-03 Slow", 7,
     "saturateUplinks: true"},
    {"OversubscribedByDesign", kOversubscribed, "", "passed", 5, "saturateUplinks: true"},
    {"OversubscribedAlltoall", kOversubscribed, "", "passed", 5, "", "communication/nccl-alltoall"},
    {"SlowUplinksByDesign", "racks: 6, nodesPerRack: 4, tiers: [{oversubscription: 6}]", "", "passed", 9},
    {"UplinksUnderHalfOfOnePair", "racks: 6, nodesPerRack: 4, tiers: [{oversubscription: 16}]", "",
     "untested node-[001-024] CommonCause", 12},

    {"WhichGpu", kRacks, "{kind: slow-gpu, node: node-020, device: 6}", "gpu node-020 Slow gpu6", 6, "",
     kProbe},
    {"WhichRail", kRacks, "{kind: slow-nic, node: node-020, device: 3}", "nic node-020 Slow rail3", 6, "",
     kProbe},
    {"WhichGpuCorrupts", kRacks, "{kind: wrong-data, node: node-020, device: 1}",
     "gpu node-020 WrongData gpu1", 5, "", kProbe},
    {"SwappedRails", kRacks, "{kind: swapped-rails, node: node-020, device: 4}",
     "nic node-020 Slow rail4,rail5", 6, "", kProbe},
    {"RailLeaf", kRacks, "{kind: slow-rail-leaf, switch: leaf-03, device: 2}",
     "switch leaf-03 Slow rail2; untested node-[033-048] GroupFailed", 6, "", kProbe},

    {"OneNode", "racks: 1, nodesPerRack: 1", "", "passed", 1},
    {"OneNodeThatCrashes", "racks: 1, nodesPerRack: 1", "{kind: crash, node: node-001}",
     "untested node-001 CommonCause", 6},
    {"TwoNodes", "racks: 1, nodesPerRack: 2", "", "passed", 2},
    {"OneOfTwoCrashes", "racks: 1, nodesPerRack: 2", "{kind: crash, node: node-002}",
     "node node-002 WorkloadFailed; untested node-001 GroupFailed", 5},
    {"OneOfTwoIsSlow", "racks: 1, nodesPerRack: 2", "{kind: slow-gpu, node: node-001}",
     "node node-001 Slow; untested node-002 GroupFailed", 5},
    {"NoLinkBetweenTwo", "racks: 1, nodesPerRack: 2", "{kind: dead-nic, node: node-001}",
     "untested node-[001-002] Inconclusive", 8},
    {"ThreeNodes", "racks: 1, nodesPerRack: 3", "", "passed", 5},
    {"FirstOfThree", "racks: 1, nodesPerRack: 3", "{kind: slow-nic, node: node-001}", "nic node-001 Slow", 8},
    {"LastOfThree", "racks: 1, nodesPerRack: 3", "{kind: slow-nic, node: node-003}", "nic node-003 Slow", 8},
    {"OneOfSeven", "racks: 1, nodesPerRack: 7", "{kind: slow-gpu, node: node-007}", "node node-007 Slow", 5},
    {"UnevenRacks", "rackSizes: [17, 1, 40, 3, 8]", "{kind: slow-gpu, node: 'node-[018,060]'}",
     "node node-018 Slow; node node-060 Slow", 8},
    {"NoLabels", kTwoTiers + ", topologyLabels: false", "{kind: slow-gpu, node: node-040}",
     "node node-040 Slow", 4},
    {"RacksByTopologyKey", kRacks + ", topologyLabels: false", "{kind: lossy-uplink, switch: leaf-02}",
     "uplink rack-02 Slow", 4, "topologyKey: rack"},

    {"EverythingCrashes", kRacks, "{kind: crash, node: 'node-[001-064]'}",
     "untested node-[001-064] CommonCause", 3},
    {"NothingLaunches", kRacks, "{kind: no-launch, node: 'node-[001-064]'}",
     "untested node-[001-064] LaunchFailed", 3},
    {"NoNetworkButNvlink", kCliques, "{kind: dead-nic, node: 'node-[001-054]'}",
     "untested node-[001-054] CommonCause", 5},
    {"AllLargeGroupsCrash", kRacks, "{kind: crash, node: 'node-[001-064]', minGroupSize: 6}",
     "untested node-[001-064] CommonCause", 6},
};

class Faults : public testing::TestWithParam<Planted> {};

TEST_P(Faults, AreNamedExactly) {
  const Planted& planted = GetParam();
  const Diagnosis diagnosis(planted.cluster + ", faults: [" + planted.faults + "]", planted.options,
                            planted.category);
  EXPECT_EQ(diagnosis.summary(), planted.expected);
  EXPECT_LE(diagnosis.rounds(), planted.most_rounds);
}

INSTANTIATE_TEST_SUITE_P(Planted, Faults, testing::ValuesIn(kPlanted),
                         [](const auto& planted) { return planted.param.name; });

}  // namespace
}  // namespace muster::test
