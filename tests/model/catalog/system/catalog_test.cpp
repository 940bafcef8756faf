// The catalog's entries through the built program. nvidia-smi, dcgmi, torchrun and nccl-tests are stand-ins.

#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>

#include "base/files.h"
#include "base/process.h"
#include "formats/doc/parse.h"
#include "formats/doc/write.h"
#include "support/paths.h"
#include "support/temp_dir.h"

namespace muster::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class CatalogCommand : public testing::Test {
 protected:
  CatalogCommand() {
    // It runs the workload once, here, as the group's first node.
    dir_.script("launch", R"(NODE=${MUSTER_HOSTS%%,*} exec "$@")");
    dir_.script("dmesg", "echo booted");
    std::filesystem::create_directories(dir_.path("sys/class/infiniband/mlx5_0/ports/1"));
    std::filesystem::create_directories(dir_.path("megatron"));
    dir_.write("megatron/pretrain_gpt.py", "");
    dir_.script("nvidia-smi", R"sh([ "$1" = -q ] || exit 0
gpus=8 driver=580.1
[ "$NODE" != short ] || gpus=7
[ "$NODE" != old ] || driver=570.2
printf '====NVSMI LOG====\nDriver Version : %s\nAttached GPUs : %s\n' $driver $gpus
for gpu in $(seq $gpus); do
  printf 'GPU 00000000:1%s:00.0\n  Product Name : NVIDIA H100\n  GPU Recovery Action : None\n  Processes : None\n' $gpu
done)sh");
    dir_.script("torchrun", R"sh(printf '%s\n' "$@" >"$(dirname "$0")/torchrun-$NODE"
for step in 1 2 3; do
  echo " [2026-03-01 08:00:${step}0] iteration ${step}0/ 30 | elapsed time per iteration (ms): 1000.0 | throughput per GPU (TFLOP/s/GPU): 400.0 |"
done)sh");
  }

  ProcessResult muster(Strings words, std::string input = {}) const {
    words.insert(words.begin(), build_path("muster"));
    return run_process({.words = words,
                        .env = {{"MUSTER_STATE_DIR", dir_.path("state")},
                                {"MUSTER_CATALOG", ""},
                                {"MUSTER_SYSFS", dir_.path("sys")},
                                {"PATH", dir_.path() + ":" + std::getenv("PATH")}}},
                       std::chrono::minutes(2), std::move(input));
  }

  /// The report, with the exit status added.
  Doc certify(const std::string& hosts, Strings words) const {
    words.insert(words.begin(), {"certify", "-o", "json", "--backend", "command", "--launcher",
                                 dir_.path("launch"), "--hosts", hosts});
    return report_of(muster(words));
  }

  Doc train(const std::string& hosts, Strings words) const {
    words.insert(words.end(), {"--category", "training/nemotron5-8b", "--gpus-per-node", "8"});
    return certify(hosts, words);
  }

  Doc accept(const std::string& example, const std::string& cluster) const {
    return report_of(muster({"certify", source_path("examples/acceptance-" + example + ".yaml"), "-o", "json",
                             "--backend", "sim", "--inventory", "-"},
                            "{kind: SimulatedCluster, " + cluster + "}"));
  }

  static Doc report_of(const ProcessResult& result) {
    Doc report = parse_json(result.output.empty() ? "{}" : result.output, "the report");
    report.set("status", result.status.code);
    report.set("errors", result.errors);
    return report;
  }

  /// The exit status, then each finding's node, device and reason.
  static std::string verdict(const Doc& report) {
    std::string text = report["status"].text();
    for (const Doc& finding : report["findings"].items()) {
      for (const char* key : {"name", "device", "reason"})
        text += finding[key].text().empty() ? "" : " " + finding[key].text();
    }
    return text;
  }

  TempDir dir_;
  std::string megatron_ = "MEGATRON_PATH=" + dir_.path("megatron");
};

TEST_F(CatalogCommand, TheHostCheckFindsWhatTheInventoryDidNotKnow) {
  EXPECT_EQ(verdict(certify("a,b", {"--category", "diagnostics/host"})), "0");
  const Doc report = certify("a,b,old,short", {"--category", "diagnostics/host"});
  EXPECT_EQ(verdict(report), "1 short GpuMissing");
  EXPECT_THAT(to_json(report["warnings"]), HasSubstr("old: the driver is 570.2, but 580.1 on 2 other nodes"));
}

TEST_F(CatalogCommand, SocketsBesideThePortsThatTheHostCheckFoundAreNoPass) {
  dir_.script("all_reduce_perf_mpi", R"(echo "a:1:1 [0] NCCL INFO Using network Socket
# nThread 1 nGpus 1 minBytes 8 maxBytes 1024 step: 2(factor) validation: 1
1024 256 float sum -1 10.0 2.00 3.00 0 10.0 2.00 3.00 0
# Out of bounds values : 0 OK
# Avg bus bandwidth    : 3.0")");
  const Strings both = {"--category", "diagnostics/host", "--category", "communication/nccl-all-reduce"};
  EXPECT_THAT(to_json(certify("a,b", both)["warnings"]), Not(HasSubstr("sockets")));
  dir_.write("sys/class/infiniband/mlx5_0/ports/1/state", "4: ACTIVE\n");
  const Doc report = certify("a,b", both);
  EXPECT_EQ(verdict(report), "3");
  EXPECT_THAT(to_json(report["untested"]), HasSubstr("NCCL used TCP sockets, although the host check found"));
}

TEST_F(CatalogCommand, DcgmNamesTheGpuAndABusyEngineBlamesNone) {
  dir_.script("dcgmi", R"sh([ "$*" = "diag --host localhost --run 2 --json --verbose" ] || exit 255
status=Pass code=0
[ "$NODE" != bad ] || status=Fail code=226
[ "$NODE" != busy ] || { echo '{"DCGM Diagnostic": {"runtime_error": "A diag instance is already running"}}'; exit 217; }
echo '{"DCGM Diagnostic": {"test_categories": [{"category": "Hardware", "tests": [{"name": "memory", "results": [
{"entity_id": 0, "status": "Pass"}, {"entity_id": 1, "status": "'$status'"}]}]}]}}'
exit $code)sh");
  const Strings level2 = {"--category", "diagnostics/dcgm-level2"};
  const Doc passed = certify("a,b", level2);
  EXPECT_EQ(verdict(passed), "0");
  EXPECT_EQ(to_json(passed["warnings"]), "[]");
  EXPECT_EQ(verdict(certify("a,bad", level2)), "1 bad gpu1 DeviceFault");
  EXPECT_EQ(verdict(certify("a,busy", level2)), "3");
}

TEST_F(CatalogCommand, ThresholdsHoldForTraining) {
  for (const auto& [metric, met, missed] : {std::tuple("avgTFLOPsPerGPU", ">= 399", ">= 401"),
                                            {"avgStepTimeSec", "<= 1.1", "<= 0.9"},
                                            {"goodputRatio", "> 0.1", "> 1.1"}}) {
    const std::string threshold = metric + std::string("=value ");
    EXPECT_EQ(verdict(train("a", {"--env", megatron_, "--threshold", threshold + met})), "0") << metric;
    EXPECT_EQ(verdict(train("a", {"--env", megatron_, "--threshold", threshold + missed})),
              "1 a ValidationFailed");
  }
}

TEST_F(CatalogCommand, WithoutMegatronNothingIsFetchedAndNoNodeIsBlamed) {
  dir_.script("git", R"sh(touch "$(dirname "$0")/fetched")sh");
  const Doc report = train("a,b", {"--env", "MEGATRON_PATH=" + dir_.path("absent")});
  EXPECT_EQ(verdict(report), "3");
  EXPECT_THAT(to_json(report["untested"]), HasSubstr("Megatron-LM for torchrun: not found"));
  EXPECT_FALSE(std::filesystem::exists(dir_.path("fetched")));
}

TEST_F(CatalogCommand, AUsersRepositoryAndFolderStayText) {
  dir_.script(
      "git",
      R"sh(printf '%s\n' "$@" >"$(dirname "$0")/git-words"; mkdir "${!#}"; touch "${!#}/pretrain_gpt.py")sh");
  const std::string odd = "it's a $(name) ${x}; *";
  EXPECT_EQ(verdict(train("a,b", {"--nodes-per-job", "1", "--env", "MEGATRON_PATH=" + dir_.path("absent"),
                                  "--set", "sourceRepo=" + odd, "--set", "enableCheckpoint=true", "--set",
                                  "checkpointDir=" + dir_.path(odd)})),
            "0");
  EXPECT_THAT(read_file(dir_.path("git-words")), HasSubstr("\n--\n" + odd + "\n"));
  const std::string words = read_file(dir_.path("torchrun-a"));
  EXPECT_THAT(words, HasSubstr("\n--load\n" + dir_.path(odd) + "/muster-"));
  EXPECT_FALSE(std::filesystem::exists(words.substr(0, words.find('\n')))) << "the clone is left behind";
  // Each group has checkpoints of its own.
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(dir_.path(odd)), {}), 2);
}

TEST_F(CatalogCommand, ARestartFindsItsCheckpointAndAnotherJobDoesNot) {
  dir_.script("torchrun",
              R"sh(step() { echo " iteration $1/ 30 | elapsed time per iteration (ms): 1000.0 |"; }
[ ! -e "${!#}/saved" ] || { step 30; exit 0; }
step 20
touch "${!#}/saved"
echo "successfully saved checkpoint from iteration 20 to ${!#}"
echo crash >>"$(dirname "$0")/crashes"
exit 1)sh");
  const Strings saving = {
      "--env", megatron_, "--set", "enableCheckpoint=true", "--set", "checkpointDir=" + dir_.path("saves")};
  EXPECT_EQ(verdict(train("a", saving)), "0");
  EXPECT_EQ(verdict(train("b", saving)), "0");
  EXPECT_EQ(read_file(dir_.path("crashes")), "crash\ncrash\n");
}

TEST_F(CatalogCommand, AFolderAddsACategoryWithItsScript) {
  std::filesystem::create_directories(dir_.path("site/scripts"));
  dir_.write("site/scripts/mount.sh", "[ \"$NODE\" != \"$1\" ]\n");
  dir_.write("site/mount.yaml",
             "kind: Category\nname: site/mount\nsummary: Is it mounted\nlaunch: exec\ndevice: cpu\n"
             "scales: [intra-node]\nscript: mount.sh\ncommand: [sh, -c, '${script}', mount, b]\n");
  const std::string site = dir_.path("site");
  EXPECT_EQ(verdict(certify("a,b", {"--catalog", site, "--category", "site/mount"})), "1 b WorkloadFailed");
  EXPECT_THAT(muster({"catalog", "--catalog", site}).output,
              testing::ContainsRegex("site/mount +Is it mounted"));
  EXPECT_THAT(muster({"catalog", "site/mount", "--catalog", site}).output, HasSubstr(site + "/mount.yaml:1"));
  std::filesystem::remove(site + "/scripts/mount.sh");
  const ProcessResult broken = muster({"catalog", "--catalog", site});
  EXPECT_EQ(broken.status.code, 2);
  EXPECT_THAT(broken.errors, HasSubstr("mount.yaml:7: the catalog has no file scripts/mount.sh"));
}

TEST_F(CatalogCommand, ACategoryIsExplained) {
  EXPECT_THAT(muster({"catalog", "training/nemotron5-8b"}).output,
              testing::ContainsRegex("maxSteps +50 +Training steps"));
  const Doc entry = report_of(muster({"catalog", "diagnostics/dcgm-level4", "-o", "json"}));
  EXPECT_EQ(to_json(entry["scales"]), R"(["intra-node"])");
  EXPECT_EQ(entry["overrides"].items().at(0)["name"].text(), "gpu-operator-dcgm-service");
  EXPECT_THAT(muster({"catalog", "diagnostics/hosts"}).errors, HasSubstr("did you mean 'diagnostics/host'"));
}

TEST_F(CatalogCommand, TheImagesOfInitContainersAreListedAndMirrored) {
  const std::string run =
      dir_.write("run.yaml",
                 "{kind: WorkloadRun, spec: {image: main, numNodes: 1, framework: {exec: {command: [a]}}, "
                 "initContainers: [{name: fetch, image: 'quay.example/tools/fetch:1'}]}}");
  const std::string nodes = dir_.write("nodes", "a gpus=8\n");
  const std::string both = "m.example/x/library/main\nm.example/x/tools/fetch:1\n";
  EXPECT_EQ(muster({"images", run, "--registry", "m.example/x"}).output, both);
  EXPECT_EQ(muster({"images", run, "--registry", "m.example/x", "--inventory", nodes}).output, both);
  EXPECT_THAT(muster({"render", run, "--backend", "kubernetes", "--inventory", nodes, "--registry",
                      "m.example/x", "-o", "json"})
                  .output,
              HasSubstr("m.example/x/tools/fetch:1"));
}

TEST_F(CatalogCommand, AMirrorHoldsWhatImagesListsAndRenderUses) {
  const std::string cert = dir_.write(
      "cert.yaml",
      "{kind: Certification, spec: {categories: [{domain: communication, variant: nccl-all-reduce},"
      "{domain: diagnostics, variant: host, options: {image: busybox}}]}}");
  const std::string nodes =
      dir_.write("nodes.yaml",
                 "{kind: Node, metadata: {name: a, labels: {nvidia.com/gpu.product: NVIDIA-H100}}, spec: "
                 "{providerID: 'aws:///i'},"
                 "status: {allocatable: {nvidia.com/gpu: 8, vpc.amazonaws.com/efa: 32}}}");
  const std::string used = muster({"images", cert, "--inventory", nodes, "--registry", "m.example/x"}).output;
  EXPECT_THAT(
      used, testing::MatchesRegex("m.example/x/library/busybox\nm.example/x/hpc-cloud/nccl-tests:[^\n]*\n"));
  const std::string all = muster({"images", cert, "--registry", "m.example/x"}).output;
  const std::string plan = muster({"render", cert, "--backend", "command", "--launcher", "true",
                                   "--inventory", nodes, "--containers", "--registry", "m.example/x"})
                               .output;
  for (const std::string_view image : split_words(used)) {
    EXPECT_THAT(all, HasSubstr(std::string(image)));
    EXPECT_THAT(plan, HasSubstr("MUSTER_IMAGE=" + std::string(image)));
  }
  EXPECT_THAT(plan, testing::ContainsRegex("requests +nvidia.com/gpu=8 vpc.amazonaws.com/efa=32"));
  EXPECT_THAT(plan, testing::ContainsRegex("overrides +pod-network, .*aws-efa, .*aws-nccl-tests-image"));
  EXPECT_EQ(muster({"images", "-"},
                   "{kind: WorkloadRun, spec: {image: a/b, numNodes: 1, framework: {exec: {command: [c]}}}}")
                .output,
            "a/b\n");
  EXPECT_THAT(muster({"images"}).output, HasSubstr("dcgm"));
}

TEST_F(CatalogCommand, AFleetIsHeldToTheNicsThatItWasBuiltWith) {
  for (const char* verb : {"certify", "diagnose"}) {
    const auto run = [&](const std::string& fields) {
      return report_of(muster({verb, "-o", "json", "--backend", "sim", "--inventory", "-"},
                              "{kind: SimulatedCluster, " + fields + "}"));
    };
    EXPECT_EQ(verdict(run("nicGBps: 12.5")), "0") << verb;
    const Doc slow = run("faults: [{kind: slow-nic, node: 'node-[001-008]', factor: 0.25}]");
    EXPECT_EQ(verdict(slow), "3") << verb;
    EXPECT_THAT(to_json(slow["untested"]), HasSubstr("accept it with --threshold")) << verb;
  }
}

TEST_F(CatalogCommand, TheAcceptanceExamplesPassHealthySimulatedClustersAndNoOthers) {
  const std::string hgx = "racks: 4, nodesPerRack: 8";
  for (const Doc& report :
       {accept("h100", hgx), accept("gb200", "gpuModel: NVIDIA-GB200, racks: 2, nodesPerRack: 18")}) {
    EXPECT_EQ(verdict(report), "0") << report["errors"].text();
    EXPECT_EQ(to_json(report["warnings"]), "[]");
  }
  EXPECT_THAT(verdict(accept("h100", "rackSizes: [8, 8, 8, 7]")),
              testing::StartsWith("1 node-032 NodeMissing"));
  EXPECT_THAT(verdict(accept("h100", hgx + ", faults: [{kind: slow-gpu, node: node-009, device: 3}]")),
              testing::StartsWith("1 node-009 gpu3 DeviceFault"));
  const Doc slow = accept("h100", hgx + ", nicGBps: 25");
  EXPECT_EQ(slow["status"].integer(), 1);
  EXPECT_THAT(to_json(slow["warnings"]), HasSubstr("every group missed a threshold"));
}

}  // namespace
}  // namespace muster::test
