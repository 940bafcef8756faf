#include <gtest/gtest.h>

#include <filesystem>

#include "backends/sim/description.h"
#include "base/files.h"
#include "base/hostlist.h"
#include "run/engine/verdict.h"
#include "simulation.h"
#include "support/paths.h"
#include "support/refusal.h"

namespace muster::test {
namespace {

const std::string kAllReduce = "communication/nccl-all-reduce";

/// Such as "node-002:DeviceFault:gpu3 ?node-001:GroupFailed".
std::string summary(const Run& run) {
  const Conclusion conclusion = judge_run(run).workflows[0].conclusion;
  Strings words;
  for (const Finding& finding : conclusion.findings) {
    words.push_back(finding.name + ":" + std::string(name_of(finding.reason)) +
                    (finding.device.empty() ? "" : ":" + finding.device));
  }
  for (const Untested& untested : conclusion.untested)
    words.push_back("?" + untested.name + ":" + std::string(name_of(untested.reason)));
  return join(words, " ");
}

std::vector<double> figures(const Run& run, const std::string& metric = "busBandwidthGBps") {
  std::vector<double> values;
  for (const Job& job : run.workflows[0].jobs) {
    for (const Figure& figure : job.result.value().observation.figures) {
      if (figure.metric == metric) values.push_back(figure.value);
    }
  }
  return values;
}

TEST(Sim, EveryBenchmarkPassesOnAHealthyCluster) {
  for (const char* category :
       {"communication/nccl-all-reduce", "communication/nccl-alltoall", "communication/nccl-loopback",
        "communication/gpu-all-gather", "communication/cpu-all-reduce", "communication/gpu-rails",
        "communication/cpu-rails", "compute/gemm", "memory/bandwidth", "memory/host-copy", "memory/peer-copy",
        "stress/burn-in", "stress/cpu-burn-in"}) {
    const muster::Run run = simulate("racks: 2", category);
    EXPECT_EQ(judge_run(run).standing.outcome, Outcome::kPassed) << category << ": " << summary(run);
    EXPECT_FALSE(run.workflows[0].jobs.at(0).result.value().observation.figures.empty()) << category;
  }
}

TEST(Sim, PlantedFaultsReachTheVerdict) {
  const std::vector<std::array<std::string, 3>> cases = {
      {"slow-gpu, device: 3", "compute/gemm", "node-002:Slow:gpu3"},
      {"slow-gpu, device: 3, after: 25m", "stress/burn-in", "node-002:Slow:gpu3"},
      {"slow-gpu, after: 2h", "stress/burn-in", ""},
      {"hot-gpu, device: 3", "compute/gemm", ""},
      {"hot-gpu, device: 3", "stress/burn-in", "node-002:Slow:gpu3"},
      {"slow-gpu, chance: 0", "compute/gemm", ""},
      {"slow-nvlink, device: 1", "memory/peer-copy", "node-002:Slow:gpu1"},
      {"wrong-data, device: 5", "compute/gemm", "node-002:WrongData:gpu5"},
      {"wrong-data", "communication/nccl-loopback", "node-002:WrongData"},
      {"crash", "communication/nccl-loopback", "node-002:WorkloadFailed"},
      {"crash, minGroupSize: 2", "communication/nccl-loopback", ""},
      {"hang", "compute/gemm", "node-002:JobTimedOut"},
      {"missing-gpu", "compute/gemm", "node-002:GpuMissing"},
      {"missing-gpu, device: 2, after: 5s", "compute/gemm", "node-002:DeviceFault:gpu2"},
      {"dead-agent", "compute/gemm", "node-002:AgentLost"},
      {"busy-gpu", "compute/gemm", "?node-002:GpuBusy"},
      {"no-launch", "communication/nccl-loopback", "?node-002:LaunchFailed"},
  };
  for (const auto& [fault, category, expected] : cases)
    EXPECT_EQ(summary(simulate("faults: [{node: node-002, kind: " + fault + "}]", category)), expected)
        << fault;
}

TEST(Sim, AFaultShowsOnlyOnItsPath) {
  const auto share = [](const std::string& fault, const std::string& options) {
    const std::string cluster = "gpuModel: NVIDIA-GB200, racks: 1, noise: 0, faults: [";
    return figures(simulate(cluster + "{kind: " + fault + "}]", kAllReduce, options)).at(0) /
           figures(simulate(cluster + "]", kAllReduce, options)).at(0);
  };
  EXPECT_NEAR(share("slow-nic, node: node-001", ""), 1, 0.01);
  EXPECT_NEAR(share("slow-nic, node: node-001", "enableMNNVL: false"), 0.5, 0.01);
  EXPECT_NEAR(share("slow-nvlink, node: node-001, factor: 0.8", ""), 0.8, 0.01);
  EXPECT_NEAR(share("slow-nvlink, node: node-001", "enableMNNVL: false"), 1, 0.01);
  EXPECT_NEAR(share("bad-pair, node: 'node-[001,003]'", ""), 0.5, 0.01);
  EXPECT_NEAR(share("bad-pair, node: 'node-[001,003]'", "nodesPerJob: 2"), 1, 0.01);
  EXPECT_NEAR(share("slow-rail-leaf, switch: leaf-01", "enableMNNVL: false"), 0.5, 0.01);
  EXPECT_NEAR(share("lossy-uplink, switch: leaf-01", "enableMNNVL: false"), 1, 0.01);
}

TEST(Sim, BetweenTwoNodesTheTreeHidesASlowNicThatTheRingShows) {
  const auto first_figure = [](const std::string& factor, const std::string& options) {
    return figures(
               simulate(
                   "racks: 1, nodesPerRack: 2, noise: 0, faults: [{kind: slow-nic, node: node-001, factor: " +
                       factor + "}]",
                   kAllReduce, options))
        .at(0);
  };
  const std::string ring = "env: [{name: NCCL_ALGO, value: Ring}]";
  EXPECT_NEAR(first_figure("0.7", "") / first_figure("1", ""), 1, 0.01);
  EXPECT_NEAR(first_figure("0.7", ring) / first_figure("1", ring), 0.7, 0.01);
}

TEST(Sim, SwappedRailsSlowBothOfThem) {
  const std::vector<double> rails =
      figures(simulate("racks: 1, nodesPerRack: 2, rails: 4, noise: 0, faults: [{kind: swapped-rails, node: "
                       "node-001, device: 2}]",
                       "communication/gpu-rails"),
              "railBandwidthGBps");
  ASSERT_EQ(rails.size(), 8) << "four rails, and their retry";
  EXPECT_NEAR(rails[1] / rails[0], 1, 0.01);
  EXPECT_NEAR(rails[2] / rails[0], 0.5, 0.01);
  EXPECT_NEAR(rails[3] / rails[0], 0.5, 0.01);
}

TEST(Sim, JobsThatRunTogetherShareAnUplink) {
  const auto first_bandwidth = [](int pairs) {
    const auto backend = make_sim_backend(
        "{kind: SimulatedCluster, noise: 0, faults: [{kind: weak-uplink, switch: leaf-01, factor: 0.5}]}",
        "-");
    const auto command =
        std::make_shared<Command>(Command{.words = {"all_reduce_perf", "-b", "8G", "-e", "8G"},
                                          .env = {{"NCCL_ALGO", "Ring"}},
                                          .ranks_per_node = 8});
    const Strings names = expand_hostlist("node-[001-008]");
    for (int i = 0; i < pairs; ++i) backend->start({std::to_string(i), 1, {names[i], names[i + 4]}, command});
    const auto reader = make_output_reader(OutputFormat::kNcclTests);
    reader->feed(std::get<JobOutput>(backend->wait(Time::max()).at(0)).text);
    return reader->finish().sweep.bus_bandwidth_gbps.at(0);
  };
  EXPECT_NEAR(first_bandwidth(2) / first_bandwidth(1), 1, 0.01);
  EXPECT_NEAR(first_bandwidth(4) / first_bandwidth(1), 0.5, 0.01);
}

TEST(Sim, TheSeedAloneDecides) {
  const auto with_seed = [](const std::string& seed) {
    return figures(simulate("seed: " + seed, kAllReduce, "nodesPerJob: 2"));
  };
  EXPECT_EQ(with_seed("5"), with_seed("5"));
  EXPECT_NE(with_seed("5"), with_seed("6"));
}

TEST(Sim, TakesAnyInventoryAndTheExamples) {
  EXPECT_EQ(make_sim_backend("", "-")->inventory().nodes().size(), 8);
  EXPECT_EQ(make_sim_backend("a\nb\nc\n", "hosts")->inventory().nodes().size(), 3);
  int examples = 0;
  for (const auto& file : std::filesystem::directory_iterator(source_path("examples"))) {
    if (!file.path().filename().string().starts_with("sim-")) continue;
    EXPECT_GE(make_sim_backend(read_file(file.path()), "-")->inventory().nodes().size(), 64);
    ++examples;
  }
  EXPECT_GE(examples, 2);
}

TEST(Sim, RefusesABadDescription) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"rack: 3", "did you mean 'racks'"},
      {"racks: 2\nrackSizes: [1]", "sim.yaml:3: give either rackSizes"},
      {"racks: 100000\nnodesPerRack: 100000", "more than the limit"},
      {"faults: [{kind: crash, node: node-009}]", "sim.yaml:2: faults: there is no node 'node-009'"},
      {"faults: [{kind: weak-uplink, switch: leaf-9}]", "there is no switch 'leaf-9'"},
      {"faults: [{kind: weak-uplink, node: node-001}]", "is a fault of a switch"},
      {"faults: [{kind: crash}]", "either a node or a switch"},
      {"faults: [{kind: bad-pair, node: node-001}]", "a bad pair is two nodes"},
      {"faults: [{kind: slow-gpu, node: node-001, device: 8}]", "there is no device 8"},
  };
  for (const auto& [text, cause] : cases) {
    const std::string message =
        refusal([&text = text] { make_sim_backend("kind: SimulatedCluster\n" + text, "sim.yaml"); });
    EXPECT_TRUE(contains(message, cause)) << message;
  }
}

TEST(Sim, ADescriptionIsKnownByItsKindAndNotByAComment) {
  for (const char* text :
       {"# A SimulatedCluster for tests\nkind: SimulatedCluster", R"({"kind": "SimulatedCluster"})"})
    EXPECT_TRUE(sim::names_simulated_cluster(text)) << text;
  EXPECT_FALSE(sim::names_simulated_cluster("# like kind: SimulatedCluster\nn[1-4]"));
}

}  // namespace
}  // namespace muster::test
