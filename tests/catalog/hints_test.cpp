#include <gmock/gmock.h>

#include "plan/fleet_hints.h"
#include "plan/host_comparison.h"
#include "resolving.h"

namespace muster::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Facts = std::map<std::string, std::string>;

Job finished_job(Strings nodes, Observation seen) {
  return {.name = "on-" + nodes[0],
          .trial = {.nodes = std::move(nodes)},
          .result = JobResult{
              .outcome = Outcome::kPassed, .workload_succeeded = true, .observation = std::move(seen)}};
}

Job sweep_on(Strings nodes, double bandwidth, uint64_t largest = uint64_t{16} << 30) {
  return finished_job(std::move(nodes),
                      {.figures = {{"busBandwidthGBps", bandwidth}}, .sweep = {{largest}, {bandwidth}}});
}

Strings slow_hints(const std::string& variant, const std::string& options, const Nodes& nodes,
                   const std::vector<Job>& jobs) {
  return slow_fleet_hints(resolved("communication/" + variant, options, nodes), jobs);
}

TEST(SlowFleet, IsWarnedOfWithTheFigureAndItsSource) {
  for (const char* variant : {"nccl-all-reduce", "gpu-all-reduce"}) {
    EXPECT_THAT(
        slow_hints(variant, "", {}, {sweep_on({"n1"}, 200), sweep_on({"n2"}, 239.5)}),
        ElementsAre(HasSubstr("n[1-2]: no group did better than 239.5 GB/s, 50% of the 479 published for 8 x "
                              "H100 (github.com/Azure/AI-benchmarking-guide)")));
  }
  EXPECT_THAT(slow_hints("nccl-all-reduce", "", {}, {sweep_on({"n1"}, 200), sweep_on({"n2"}, 470)}),
              IsEmpty());
}

TEST(SlowFleet, IsNotHeldToAFigureForSomethingElse) {
  const std::vector<Job> slow = {sweep_on({"n1"}, 20)};
  EXPECT_THAT(slow_hints("nccl-all-reduce", "", {}, {sweep_on({"n1"}, 20, 1 << 30)}), IsEmpty());
  EXPECT_THAT(slow_hints("nccl-all-reduce", "gpusPerNode: 2", {}, slow), IsEmpty());
  for (const char* variant : {"nccl-alltoall", "nccl-loopback", "cpu-all-reduce"})
    EXPECT_THAT(slow_hints(variant, "", {}, slow), IsEmpty()) << variant;
  for (const char* model : {"NVIDIA-H100-PCIe", "NVIDIA-H100-NVL", "NVIDIA-A100-PCIE-40GB", "NVIDIA-L40"})
    EXPECT_THAT(slow_hints("nccl-all-reduce", "", {.model = model}, slow), IsEmpty()) << model;
}

TEST(SlowFleet, NvlinkAndTheNetworkHaveFiguresOfTheirOwn) {
  const Nodes rack{.model = "NVIDIA-GB200", .labels = {{kCliqueLabel, "uuid.1"}}, .count = 4, .gpus = 4};
  std::vector<Job> jobs = {sweep_on({"n1", "n2", "n3", "n4"}, 190)};
  EXPECT_THAT(slow_hints("nccl-all-reduce", "", rack, jobs), ElementsAre(HasSubstr("835 published")));
  EXPECT_THAT(slow_hints("nccl-all-reduce", "enableMNNVL: false", rack, jobs), IsEmpty());
  EXPECT_THAT(slow_hints("nccl-all-reduce", "env: [{name: NCCL_MNNVL_ENABLE, value: 0}]", rack, jobs),
              IsEmpty());
  Cluster two_racks = rack.cluster();
  two_racks.find("n4")->clique = "other.1";
  const auto across =
      resolve_workflows(asking_for("communication/nccl-all-reduce"), builtin_catalog(), two_racks, kOnHosts);
  EXPECT_THAT(slow_fleet_hints(across[0], jobs), IsEmpty());
  jobs[0].trial.mnnvl = false;
  EXPECT_THAT(slow_hints("nccl-all-reduce", "", rack, jobs), IsEmpty());
}

TEST(Sockets, AreAFaultOnlyBesideRdmaDevicesAndWhereDataTakesThem) {
  const Nodes with_efa{.resources = {{"vpc.amazonaws.com/efa", 32}}};
  const auto hints = [](const char* variant, const Nodes& nodes, const std::vector<Job>& jobs,
                        const std::set<std::string>& rdma = {}) {
    return join(socket_hints(resolved(std::string("communication/") + variant, "", nodes), jobs, rdma), "\n");
  };
  const auto over = [](Strings transports, Strings nodes = {"n1", "n2"}) {
    return finished_job(std::move(nodes), {.transports = std::move(transports)});
  };
  const char* test = "nccl-all-reduce";
  EXPECT_THAT(hints(test, with_efa, {over({"Socket"})}),
              HasSubstr("n[1-2]: NCCL used TCP sockets, although the nodes advertise"));
  EXPECT_THAT(hints(test, {}, {over({"Socket"})}, {"n2"}), HasSubstr("the host check found"));
  EXPECT_THAT(hints(test, {}, {over({"Socket", "IB"})}), HasSubstr("other ranks used IB"));
  EXPECT_THAT(hints(test, {}, {over({"IBext_v8"}, {"n3", "n4"}), over({"Socket"})}),
              HasSubstr("n[1-2]: NCCL used TCP sockets, although like"));
  EXPECT_THAT(hints("nccl-loopback", with_efa, {over({"Socket"}, {"n1"})}), HasSubstr("n1: "));
  EXPECT_EQ(hints(test, with_efa, {over({"Socket"}, {"n1"})}), "");
  EXPECT_EQ(hints(test, {}, {over({"Socket"})}), "");
  for (const char* plugin : {"AWS Libfabric", "FasTrak", "GPUDirectTCPX_v7"})
    EXPECT_EQ(hints(test, with_efa, {over({plugin})}), "");
}

Conclusion compared(const std::vector<Facts>& hosts, int gpus_per_node = 0) {
  std::vector<Job> jobs;
  jobs.reserve(hosts.size());
  for (const Facts& facts : hosts)
    jobs.push_back(finished_job({"n" + std::to_string(jobs.size() + 1)}, {.facts = facts}));
  return compare_hosts(
      {.cohorts = {{.gpus_per_node = gpus_per_node, .workload = {.output = OutputFormat::kHost}}}}, jobs);
}

TEST(Hosts, ASettingThatDiffersNamesTheOddNodes) {
  const Facts usual = {{"driver", "580"}, {"acs", "off"}, {"vbios", "96"}};
  const Conclusion found =
      compared({usual, {{"driver", "570"}, {"acs", "on"}}, usual, {{"driver", "570"}}, usual});
  EXPECT_THAT(found.warnings, ElementsAre("n[2,4]: the driver is 570, but 580 on 3 other nodes",
                                          "n2: ACS is on, but off on 3 other nodes"));
  EXPECT_THAT(found.findings, IsEmpty());
  EXPECT_THAT(compared({usual, {{"driver", "570"}}}).warnings,
              ElementsAre("n1: the driver is 580, but 570 on n2"));
  EXPECT_THAT(compared({usual, usual}).warnings, IsEmpty());
}

TEST(Hosts, ANodeShortOfGpusFailsByName) {
  const auto failing = [](const Strings& counts, int gpus_per_node = 0) {
    std::vector<Facts> hosts;
    hosts.reserve(counts.size());
    for (const std::string& count : counts) hosts.push_back({{"gpuCount", count}});
    const Conclusion found = compared(hosts, gpus_per_node);
    Strings names;
    for (const Finding& finding : found.findings)
      names.push_back(finding.reason == Reason::kGpuMissing ? finding.name : "?");
    for (const Untested& node : found.untested) names.push_back("(" + node.name + ")");
    return join(names, " ");
  };
  EXPECT_EQ(failing({"8", "7", "8"}), "n2");
  EXPECT_EQ(failing({"4", "8"}), "n1");
  EXPECT_EQ(failing({"7", "7", "8"}), "n1 n2");
  EXPECT_EQ(failing({"7"}, 8), "n1");
  EXPECT_EQ(failing({"8", "8"}, 4), "");
  EXPECT_EQ(failing({"4", "4", "8"}), "");
  EXPECT_EQ(failing({"4", "4"}, 8), "(n1) (n2)");
  const Facts big = {{"gpuModel", "H100"}, {"gpuCount", "8"}};
  const Conclusion mixed = compared({big, big, {{"gpuModel", "GB200"}, {"gpuCount", "4"}}});
  EXPECT_THAT(mixed.findings, IsEmpty());
  EXPECT_THAT(mixed.warnings, ElementsAre(HasSubstr("n3: the GPU model is GB200")));
}

}  // namespace
}  // namespace muster::test
