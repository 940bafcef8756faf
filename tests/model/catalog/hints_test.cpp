#include <gmock/gmock.h>

#include "base/hostlist.h"
#include "resolving.h"
#include "run/plan/fleet_speed.h"
#include "run/plan/host_comparison.h"
#include "run/plan/sockets.h"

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

/// The message of the first node that is untested.
Strings slow_fleet(const WorkflowSpec& workflow, const std::vector<Job>& jobs) {
  const Conclusion conclusion = judge_fleet_speed(workflow, jobs, {});
  return conclusion.untested.empty() ? Strings() : Strings{conclusion.untested[0].message};
}

Strings slow_hints(const std::string& variant, const std::string& options, const Nodes& nodes,
                   const std::vector<Job>& jobs) {
  return slow_fleet(resolved("communication/" + variant, options, nodes), jobs);
}

TEST(SlowFleet, IsNoPassAndIsGivenTheFigureItsSourceAndAThreshold) {
  const std::vector<Job> slow = {sweep_on({"n1"}, 100), sweep_on({"n2"}, 200)};
  for (const char* variant : {"nccl-all-reduce", "gpu-all-reduce"}) {
    EXPECT_THAT(
        slow_hints(variant, "", {}, slow),
        ElementsAre(testing::AllOf(
            HasSubstr(
                "is at best 200.0, 42% of the 479 for 8 x H100 (github.com/Azure/AI-benchmarking-guide)"),
            HasSubstr("--threshold 'busBandwidthGBps=value >= 184.0'"))));
  }
  EXPECT_THAT(slow_hints("nccl-all-reduce", "thresholds: {busBandwidthGBps: value >= 184}", {}, slow),
              IsEmpty());
  EXPECT_THAT(slow_hints("nccl-all-reduce", "", {}, {sweep_on({"n1"}, 200), sweep_on({"n2"}, 470)}),
              IsEmpty());
  const Conclusion middling = judge_fleet_speed(resolved("communication/nccl-all-reduce", "", {}),
                                                std::vector{sweep_on({"n1"}, 300)}, {});
  EXPECT_THAT(middling.untested, IsEmpty());
  EXPECT_THAT(middling.warnings, ElementsAre(HasSubstr("63% of the 479")));
}

TEST(SlowFleet, IsHeldToItsOwnNicsWhereThoseAreFewerOrSlower) {
  const auto judged = [](Cluster cluster, std::optional<double> rate, double bandwidth) {
    for (const char* name : {"n1", "n2"}) cluster.find(name)->network_gbps = rate;
    return slow_fleet(resolve_workflows(asking_for("communication/nccl-all-reduce"), builtin_catalog(),
                                        cluster, kOnHosts)[0],
                      {sweep_on({"n1", "n2"}, bandwidth)});
  };
  EXPECT_THAT(judged(Nodes().cluster(), {}, 45), ElementsAre(HasSubstr("12% of the 387")));
  EXPECT_THAT(judged(Nodes().cluster(), 50, 45), IsEmpty());
  EXPECT_THAT(judged(Nodes().cluster(), 50, 15),
              ElementsAre(HasSubstr("NICs of 400 Gb/s in all (the nodes' own links)")));
  EXPECT_THAT(judged(Nodes{.resources = {{"nvidia.com/mlnxnics", 2}}}.cluster(), {}, 90), IsEmpty());
  EXPECT_THAT(judged(Nodes{.resources = {{"nvidia.com/mlnxnics", 8}}}.cluster(), {}, 90), testing::SizeIs(1));
  // GPUs that share PCIe cannot fill their NICs.
  EXPECT_THAT(judged(Nodes{.model = "NVIDIA-L40S"}.cluster(), 100, 15), IsEmpty());
}

TEST(SlowFleet, CopiesAreHeldToTheirOwnSlots) {
  const auto judged = [](double slot, double bandwidth) {
    Cluster cluster = Nodes{.count = 1}.cluster();
    cluster.find("n1")->pcie_gbps = slot;
    return slow_fleet(
        resolve_workflows(asking_for("memory/host-copy"), builtin_catalog(), cluster, kOnHosts)[0],
        {finished_job({"n1"}, {.figures = {{"hostToDeviceGBps", bandwidth, {.device = "gpu0"}}}})});
  };
  EXPECT_THAT(judged(64, 12), ElementsAre(HasSubstr("24% of the 51 for an H100")));
  EXPECT_THAT(judged(16, 12), IsEmpty());
  EXPECT_THAT(judged(16, 3), ElementsAre(HasSubstr("a PCIe link of 16 GB/s")));
}

TEST(SlowFleet, IsNotHeldToAFigureForSomethingElse) {
  const std::vector<Job> slow = {sweep_on({"n1"}, 20)};
  EXPECT_THAT(slow_hints("nccl-all-reduce", "", {}, {sweep_on({"n1"}, 20, 1 << 20)}), IsEmpty());
  EXPECT_THAT(slow_hints("nccl-all-reduce", "gpusPerNode: 2", {}, slow), IsEmpty());
  for (const char* variant : {"nccl-alltoall", "nccl-loopback", "cpu-all-reduce"})
    EXPECT_THAT(slow_hints(variant, "", {}, slow), IsEmpty()) << variant;
  for (const char* model : {"NVIDIA-H100-PCIe", "NVIDIA-H100-NVL", "NVIDIA-A100-PCIE-40GB", "NVIDIA-L40"})
    EXPECT_THAT(slow_hints("nccl-all-reduce", "", {.model = model}, slow), IsEmpty()) << model;
}

TEST(SlowFleet, NvlinkAndTheNetworkHaveFiguresOfTheirOwn) {
  const Nodes rack{.model = "NVIDIA-GB200", .labels = {{kCliqueLabel, "uuid.1"}}, .count = 4, .gpus = 4};
  std::vector<Job> jobs = {sweep_on({"n1", "n2", "n3", "n4"}, 190)};
  EXPECT_THAT(slow_hints("nccl-all-reduce", "", rack, jobs), ElementsAre(HasSubstr("of the 835")));
  EXPECT_THAT(slow_hints("nccl-all-reduce", "enableMNNVL: false", rack, jobs), IsEmpty());
  EXPECT_THAT(slow_hints("nccl-all-reduce", "env: [{name: NCCL_MNNVL_ENABLE, value: 0}]", rack, jobs),
              IsEmpty());
  Cluster two_racks = rack.cluster();
  two_racks.find("n4")->clique = "other.1";
  const auto across =
      resolve_workflows(asking_for("communication/nccl-all-reduce"), builtin_catalog(), two_racks, kOnHosts);
  EXPECT_THAT(slow_fleet(across[0], jobs), IsEmpty());
  jobs[0].trial.mnnvl = false;
  EXPECT_THAT(slow_hints("nccl-all-reduce", "", rack, jobs), IsEmpty());
}

TEST(Sockets, AreAFaultOnlyBesideRdmaDevicesAndWhereDataTakesThem) {
  const Nodes with_efa{.resources = {{"vpc.amazonaws.com/efa", 32}}};
  const auto hints = [](const char* variant, const Nodes& nodes, const std::vector<Job>& jobs,
                        const std::set<std::string>& rdma = {}) {
    const Conclusion conclusion =
        judge_sockets(resolved(std::string("communication/") + variant, "", nodes), jobs, rdma);
    Strings names;
    for (const Untested& node : conclusion.untested) names.push_back(node.name);
    return names.empty() ? "" : compress_hostlist(names) + ": " + conclusion.untested[0].message;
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
  const Job rails =
      finished_job({"n1", "n2"}, {.figures = {{"railBandwidthGBps", 3}}, .transports = {"Socket"}});
  EXPECT_THAT(hints("gpu-rails", {}, {rails}), HasSubstr("the test is of RDMA rails"));
  const Conclusion asked_for = judge_sockets(
      resolved("communication/nccl-all-reduce", "env: [{name: NCCL_NET, value: Socket}]", with_efa),
      std::vector{over({"Socket"})}, {});
  EXPECT_THAT(asked_for.untested, IsEmpty());
  EXPECT_THAT(asked_for.warnings, ElementsAre(HasSubstr("n[1-2]: NCCL used TCP sockets")));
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
