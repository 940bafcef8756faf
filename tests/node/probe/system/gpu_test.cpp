#include <gmock/gmock.h>

#include "node/probe/doubles/config.h"
#include "node/probe/system/group.h"
#include "support/paths.h"

// The GPU path against the test doubles, whose figures are simulated and exact.

namespace muster::test {
namespace {

using namespace doubles;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::SizeIs;

GroupRun run_on_gpus(int nodes, const std::string& command, const std::string& faults = {},
                     Environment env = {}) {
  env.insert({{"LD_LIBRARY_PATH", build_path("tests/node/probe/doubles")},
              {"DOUBLE_FAULTS", faults},
              {"DOUBLE_MEMORY", "4"}});
  return run_group({nodes, command, env});
}

auto near(double value) { return testing::DoubleNear(value, value / 500); }

class GpuCollective : public testing::TestWithParam<std::string> {};

TEST_P(GpuCollective, MeasuresTheBusAndShrinksToFit) {
  const GroupRun run = run_on_gpus(3, GetParam() + " -b 8 -e 16G -f 16 -n 2");
  ASSERT_THAT(run.statuses, Each(0)) << run.output;
  EXPECT_THAT(run.output,
              testing::ContainsRegex("# Reducing maxBytes to 15[0-9]{5} due to memory limitation"));
  EXPECT_THAT(run.output, testing::ContainsRegex("Rank  5 .* n2 device  1 \\[0000:2a:00\\] Simulated GPU"));
  ASSERT_THAT(run.rows(), SizeIs(5));
  for (const int column : {7, 11}) EXPECT_THAT(std::stod(run.rows().back().at(column)), near(2 * kRailGbps));
}

TEST_P(GpuCollective, NamesTheRankThatReceivedAWrongBit) {
  const GroupRun run = run_on_gpus(2, GetParam() + " -e 64K -n 1", "nccl-corrupt:1:n1");
  EXPECT_THAT(run.statuses, Each(1)) << run.output;
  EXPECT_THAT(run.errors(), ElementsAre("1 gpu1 wrong"));
}

INSTANTIATE_TEST_SUITE_P(All, GpuCollective,
                         testing::Values("all-reduce", "all-gather", "reduce-scatter", "alltoall",
                                         "sendrecv"));

TEST(GpuProbe, OnlyTheSlowGpuIsSlow) {
  const std::vector<std::tuple<std::string, std::string, double>> cases = {
      {"gemm -n 10", "gemmTFLOPs", kGemmTflops},
      {"memory -n 100 -e 64K", "memoryBandwidthGBps", kMemoryGbps},
      {"host-copy", "hostToDeviceGBps", kHostGbps},
      {"host-copy", "deviceToHostGBps", kHostGbps},
      {"peer-copy -n 2", "peerBandwidthGBps", kPeerGbps},
  };
  for (const auto& [command, metric, healthy] : cases) {
    const GroupRun run = run_on_gpus(1, command, "slow:1", {{"DOUBLE_GPUS", "3"}});
    EXPECT_THAT(run.statuses, Each(0)) << run.output;
    auto figures = run.figures(metric);
    EXPECT_THAT(figures["gpu0"], ElementsAre(near(healthy))) << metric;
    EXPECT_THAT(figures["gpu1"], ElementsAre(near(healthy / 2))) << metric;
    EXPECT_THAT(figures["gpu2"], ElementsAre(near(healthy))) << metric;
  }
}

TEST(GpuProbe, ASlowRailShowsThoughNvlinkJoinsTheNodes) {
  const GroupRun run =
      run_on_gpus(3, "rails -n 2", "slow-rail:1:n2", {{"DOUBLE_CLIQUE", "7"}, {"NCCL_MNNVL_ENABLE", "1"}});
  EXPECT_THAT(run.statuses, Each(0)) << run.output;
  EXPECT_THAT(run.figures("railBandwidthGBps")["rail0"], ElementsAre(near(kRailGbps)));
  EXPECT_THAT(run.figures("railBandwidthGBps")["rail1"], ElementsAre(near(kRailGbps / 2)));
}

TEST(GpuProbe, TheGroupsOfASplitRunAtOnceAndEachHasItsFigure) {
  const GroupRun run =
      run_on_gpus(2, "alltoall -e 64K --split 0,-,1/-,0,1", "slow-rail:2:n1", {{"DOUBLE_GPUS", "3"}});
  ASSERT_THAT(run.statuses, Each(0)) << run.output;
  EXPECT_THAT(run.figures("groupBandwidthGBps")["group0"], ElementsAre(near(kRailGbps)));
  EXPECT_THAT(run.figures("groupBandwidthGBps")["group1"], ElementsAre(near(kRailGbps / 2)));
  EXPECT_THAT(std::stod(run.rows().at(0).at(7)), near(kRailGbps / 2));
  EXPECT_THAT(run_on_gpus(2, "alltoall -e 64K --split 0,1/0,0").output,
              testing::HasSubstr("groups of 3 and of 1 ranks"));
}

TEST(GpuProbe, TheSlowDrillSlowsTheGroup) {
  const GroupRun run = run_on_gpus(2, "all-reduce -e 64K", "", {{"MUSTER_PROBE_DRILL", "slow:1"}});
  EXPECT_THAT(run.statuses, Each(0)) << run.output;
  EXPECT_LT(std::stod(run.rows().at(0).at(7)), kRailGbps);
}

TEST(GpuProbe, BurnInTimesEachGpuAndTheGroup) {
  const GroupRun run = run_on_gpus(2, "burn-in -e 64K --duration 600ms --window 300ms", "slow:1");
  EXPECT_THAT(run.statuses, Each(0)) << run.output;
  const std::vector<double> bus = run.figures("busBandwidthGBps")[""];
  EXPECT_THAT(bus, testing::AllOf(testing::Not(testing::IsEmpty()), Each(near(kRailGbps))));
  EXPECT_THAT(run.figures("gemmTFLOPs")["gpu0"],
              testing::AllOf(SizeIs(2 * bus.size()), Each(near(kGemmTflops))));
  EXPECT_THAT(run.figures("gemmTFLOPs")["gpu1"],
              testing::AllOf(SizeIs(2 * bus.size()), Each(near(kGemmTflops / 2))));
}

struct GpuFault {
  std::string name;
  std::string command;
  std::string faults;
  std::vector<int> statuses;
  /// Leaving out class peer, which any node may report first.
  Strings errors;
  std::string message;
  Environment env;
};

class GpuFaults : public testing::TestWithParam<GpuFault> {};

TEST_P(GpuFaults, AreBlamedOnTheRightPart) {
  const GpuFault& fault = GetParam();
  const GroupRun run =
      run_on_gpus(static_cast<int>(fault.statuses.size()), fault.command, fault.faults, fault.env);
  SCOPED_TRACE(run.output);
  EXPECT_EQ(run.statuses, fault.statuses);
  Strings errors = run.errors();
  std::erase_if(errors, [](const std::string& error) { return error.ends_with("peer"); });
  EXPECT_EQ(errors, fault.errors);
  EXPECT_THAT(run.output, HasSubstr(fault.message));
}

const Environment kFourGpus = {{"DOUBLE_GPUS", "4"}};

const std::vector<GpuFault> kGpuFaults = {
    {"OneWrongBitOnce", "gemm -n 8", "corrupt:1", {1}, {"0 gpu1 corrupt"}, "1 wrong value in 8 repeats"},
    {"AlwaysTheSameWrongProduct",
     "gemm -n 8",
     "miscompute:0",
     {1},
     {"0 gpu0 corrupt"},
     "exact result in 1 of"},
    {"CorruptionStopsBurnIn", "burn-in -e 64K --duration 24h", "corrupt:1:1", {1, 1}, {"1 gpu1 corrupt"}},
    {"BadMemory", "memory", "corrupt-copy:1", {1}, {"0 gpu1 corrupt"}},
    {"BadHostCopy", "host-copy", "corrupt-copy:0", {1}, {"0 gpu0 corrupt"}},
    {"BadSender", "peer-copy -n 1", "corrupt-copy:2", {1}, {"0 gpu2 corrupt"}, "", kFourGpus},
    {"OneBadLinkAccusesNeitherEnd",
     "peer-copy -n 1",
     "corrupt-link:1",
     {1},
     {"0 gpu1 wrong", "0 gpu2 wrong"},
     "",
     kFourGpus},
    {"MissingGpu", "all-reduce --gpus 2", "missing:0:1", {4, 1, 4}, {"1 - device"}, "found 1 of 2 GPUs"},
    {"LostGpu", "gemm", "lost:1", {1}, {"0 gpu1 device"}, "fallen off the bus"},
    {"GpuLostInACollective",
     "all-reduce -e 64K --timeout 4s",
     "falls-off:0:1",
     {4, 1},
     {"1 gpu0 device"},
     "off the bus"},
    {"HiddenGpu",
     "gemm --gpus 2",
     "",
     {3},
     {"0 - setup"},
     "CUDA_VISIBLE_DEVICES",
     {{"CUDA_VISIBLE_DEVICES", "1"}}},
    {"NoGpu", "gemm --gpus 2", "", {3}, {"0 - setup"}, "access", {{"DOUBLE_GPUS", "0"}}},
    {"NamedAsNvidiaSmiDoes",
     "gemm -n 8",
     "corrupt:1,busy:0",
     {1},
     {"0 gpu1 corrupt"},
     "",
     {{"CUDA_VISIBLE_DEVICES", "1"}}},
    {"EveryBusyGpuIsNamed",
     "all-reduce --timeout 3s",
     "busy:0:0,busy:1:0,busy-hidden:1:2",
     {3, 4, 3},
     {"0 gpu0 busy", "0 gpu1 busy", "2 gpu1 busy"}},
    {"NoContextToBeHad", "gemm", "exclusive:0,full:1", {3}, {"0 gpu0 busy", "0 gpu1 busy"}},
    {"EccErrorInGemm", "gemm", "ecc:1", {1}, {"0 gpu1 device"}, "ECC"},
    {"EccErrorInACollective", "all-reduce -e 64K", "ecc:1:1", {4, 1, 4}, {"1 gpu1 device"}, "ECC"},
    {"EccErrorInBurnIn", "burn-in -e 64K", "ecc:0:0", {1, 4}, {"0 gpu0 device"}, "ECC"},
    {"LaunchFailureAlone", "memory", "launch-failure:0", {1}, {"0 gpu0 device"}},
    {"LaunchFailureWithPeers", "all-reduce -e 64K", "launch-failure:0:1", {4, 4}, {}, "LAUNCH_FAILED"},
    {"StuckGpu", "gemm --timeout 2s", "stuck:1", {1}, {"0 gpu1 device"}, "no progress"},
    {"NetworkError",
     "all-reduce -e 64K --timeout 1h",
     "nccl-error:1:1",
     {4, 4},
     {},
     "class=peer message=NCCL: "},
    {"HungRail", "rails -e 64K --timeout 2s", "nccl-hang:1:1", {4, 4}, {}, "device=rail1 class=peer"},
    {"SmallSharedMemory", "all-reduce --timeout 1h", "nccl-shm:0:1", {4, 3}, {"1 gpu0 setup"}, "/dev/shm"},
    {"OldDriver", "gemm", "old-driver", {3}, {"0 - setup"}, "cuBLAS for this driver's CUDA 12"},
    {"DriverMismatch", "memory --gpus 2", "driver-mismatch", {3}, {"0 - setup"}, "DRIVER_MISMATCH"},
    {"ABlindCheckIsNoPass", "memory", "bad-kernels:1", {3}, {"0 gpu1 setup"}},
    {"OneGpuHasNoPeer", "peer-copy --gpus 1", "", {3}, {"0 - setup"}},
    {"OneNodeHasNoRail", "rails", "", {3}, {"0 - setup"}},
    {"UnequalRails", "rails", "missing:1:1", {3, 4}, {"0 - setup"}, "node 1 has 1 rail, but node 0 has 2"},
};

INSTANTIATE_TEST_SUITE_P(All, GpuFaults, testing::ValuesIn(kGpuFaults),
                         [](const auto& each) { return each.param.name; });

TEST(Survey, ListsWhatTheDriverSees) {
  EXPECT_THAT(
      run_on_gpus(1, "survey", "busy:1,lost:2", {{"DOUBLE_GPUS", "3"}}).output,
      testing::EndsWith("# muster gpu index=0 pci=0000:1a:00.0 uuid=GPU-00000000-0000-0000-0000-000000000000 "
                        "serial=1650000000000 memoryMiB=4 "
                        "busy=0 name=Simulated GPU\n"
                        "# muster gpu index=1 pci=0000:2a:00.0 uuid=GPU-00000000-0000-0000-0000-000000000001 "
                        "serial=1650000000001 memoryMiB=4 "
                        "busy=1 name=Simulated GPU\n"
                        "# gpu2 has fallen off the bus\n"
                        "# muster survey driver=580.0.0 gpus=2\n"));
  EXPECT_THAT(run_on_gpus(1, "survey", "", {{"DOUBLE_CLIQUE", "7"}}).output,
              HasSubstr(" busy=0 clique=00112233-4455-6677-8899-aabbccddeeff.7 name="));
}

TEST(Survey, SucceedsWithoutADriver) {
  const GroupRun run = run_on_gpus(1, "survey", "driver-mismatch");
  EXPECT_THAT(run.statuses, Each(0));
  EXPECT_THAT(run.output, testing::EndsWith("# muster survey driver=none gpus=0\n"));
}

}  // namespace
}  // namespace muster::test
