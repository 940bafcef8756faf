#include <fmt/core.h>

#include <filesystem>

#include "base/files.h"
#include "support/muster.h"

namespace muster::test {
namespace {

class Workloads : public MusterTest {
 protected:
  Ended run(const std::string& spec, const std::string& nodes = "2") {
    return muster({"run", "-", "--nodes", nodes, "-o", "json"}, "kind: WorkloadRun\nspec:\n" + spec);
  }
};

TEST_F(Workloads, TheExecExampleRunsOnEveryNodeAndItsStatusDecides) {
  const Ended ended = muster({"run", source_path("examples/workload-exec.yaml"), "-o", "json"});
  EXPECT_EQ(ended.status, 0) << ended.output;
  EXPECT_THAT(logs_of(ended), HasSubstr("node4 has "));
  EXPECT_EQ(muster({"run", source_path("examples/workload-exec.yaml"), "--env", "LEAST_KIB=999999999999999"})
                .status,
            1);
}

TEST_F(Workloads, TheTorchExampleTrainsAcrossTwoNodes) {
  const Ended ended =
      muster({"run", source_path("examples/workload-torch.yaml"), "--nodes", "2", "-o", "json"});
  EXPECT_EQ(ended.status, 0) << ended.output;
  EXPECT_THAT(logs_of(ended), HasSubstr("step 20 of 2 ranks"));
  EXPECT_GT(
      ended.json()["workflows"].items().at(0)["jobs"].items().at(0)["metrics"]["avgStepTimeSec"].number(), 0);
}

// NVCRE PR #230: MPI workloads lost their variables and their config.
TEST_F(Workloads, EveryMpiRankSeesTheVariablesAndTheConfig) {
  const Ended ended = run(fmt::format(R"(  numNodes: 2
  gpusPerNode: 2
  env: [{{name: MARK, value: "a b"}}]
  config: {{inline: {{note.txt: "it's $HOME"}}}}
  framework: {{mpi: {{binary: {}, mpirunPath: /usr/bin/mpirun, args: [/config/note.txt], mpiArgs: [--mca, pml, ob1]}}}}
)",
                                      build_path("tests/backends/hosts/mpi/mpi_sum")));
  EXPECT_EQ(ended.status, 0) << ended.output;
  for (int rank = 0; rank < 4; ++rank)
    EXPECT_THAT(logs_of(ended), HasSubstr(fmt::format("rank {} sum 6 mark a b file it's $HOME\n", rank)));
}

TEST_F(Workloads, VolumesBecomeTheNodesFolders) {
  folder.write("data/in", "from the host\n");
  const Ended ended = run(fmt::format(R"(  numNodes: 1
  volumes: [{{name: data, hostPath: {{path: {}}}}}, {{name: work, emptyDir: {{}}}}, {{name: models, persistentVolumeClaim: {{claimName: m}}}}]
  volumeMounts: [{{name: data, mountPath: /mnt/x}}, {{name: work, mountPath: /work/x}}, {{name: models, mountPath: /models}}]
  env: [{{name: COPY, value: /work/x/copy}}]
  framework: {{exec: {{command: [sh, -c, 'cp /mnt/x/in "$COPY" && cat "$COPY" && echo /mnt/xy && echo "$COPY" >/mnt/x/where']}}}}
)",
                                      folder.path("data")),
                          "1");
  EXPECT_EQ(logs_of(ended), "from the host\n/mnt/xy\n");
  EXPECT_THAT(ended.output, HasSubstr("the volume models needs Kubernetes"));
  EXPECT_FALSE(std::filesystem::exists(trim(read_file(folder.path("data/where")))));
}

TEST_F(Workloads, AProgramThatIsNotInstalledBlamesNobody) {
  const Ended ended = run("  numNodes: 2\n  framework: {exec: {command: [no-such-program]}}\n");
  EXPECT_EQ(ended.status, 3);
  EXPECT_THAT(ended.output, HasSubstr("cannot run no-such-program"));
}

TEST_F(Workloads, AStalledRunIsKilledAndGoesOnFromItsCheckpoint) {
  const std::string script = folder.script("train", fmt::format(R"(cd '{}'
if [[ -e saved ]]; then steps='4 5 6'; else steps='1 2 3'; fi
for step in $steps; do echo "step $step took 0.01"; done
[[ -e saved ]] || {{ touch saved; echo 'saved 3'; sleep 500; }})",
                                                                folder.path()));
  const Ended ended = run(fmt::format(R"(  numNodes: 1
  framework: {{exec: {{command: [{}]}}}}
  goodputMeasurement: {{logProfileRef: mine, sampleInterval: 1s}}
  stallMultiplier: 3
  checkpoint: {{maxRestarts: 1}}
---
kind: LogProfile
metadata: {{name: mine}}
spec:
  timestamp: {{layout: "15:04:05"}}
  patterns:
    trainingStep: {{regex: 'step (?P<globalStep>\d+) took (?P<stepTiming>\S+)'}}
    checkpointDone: {{regex: 'saved (?P<step>\d+)'}}
)",
                                      script),
                          "1");
  EXPECT_EQ(ended.status, 0) << ended.output;
  EXPECT_THAT(logs_of(ended), HasSubstr("saved 3\n--- attempt 2 ---\nstep 4"));
}

TEST_F(Workloads, AManifestForAGpuClusterRendersWithNoClusterAtHand) {
  const Ended ended = muster({"render", source_path("examples/gb200-racks.yaml"), "--gpu-arch", "gb200"});
  EXPECT_EQ(ended.status, 0) << ended.errors;
  EXPECT_THAT(ended.output, HasSubstr("these nodes are made up"));
  EXPECT_THAT(ended.output, HasSubstr("intra-rack: 2 jobs"));
  EXPECT_THAT(ended.output, HasSubstr("NCCL_MNNVL_ENABLE=1"));
}

TEST_F(Workloads, ASimulatedRunSaysSoAndFindsThePlantedFaults) {
  const Strings flags = {source_path("examples/gb200-racks.yaml"), "--backend", "sim", "--inventory",
                         source_path("examples/sim-nvl72.yaml")};
  const Ended ended = certify(flags);
  EXPECT_EQ(ended.status, 1);
  EXPECT_TRUE(ended.json()["simulated"].boolean());
  EXPECT_EQ(certify(flags).json()["findings"], ended.json()["findings"]);
  EXPECT_THAT(muster({"report"}).output, testing::StartsWith("FAILED (simulated)"));
}

}  // namespace
}  // namespace muster::test
