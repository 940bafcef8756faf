#include <fmt/core.h>

#include <csignal>
#include <filesystem>

#include "base/files.h"
#include "support/muster.h"

namespace muster::test {
namespace {

using testing::Not;

class StateFolderTest : public MusterTest {
 protected:
  /// Runs a script with mounts of its own. `muster` and `certify`, a simulated run of 64 nodes, are at hand.
  Ended with_mounts(const std::string& script) {
    const std::string cluster = folder.write(
        "cluster.yaml",
        "{kind: SimulatedCluster, racks: 8, nodesPerRack: 8, faults: [{kind: crash, node: node-002}]}");
    std::filesystem::create_directory(folder.path("state"));
    const std::string lead = fmt::format(
        R"(muster() {{ "{}" "$@"; }}; cd "{}"
certify() {{ muster certify --backend sim --inventory "{}" --test-scale intra-node --max-concurrent 1 -q "$@"; }}
)",
        program[0], folder.path(), cluster);
    const ProcessResult result = run_process(
        {.words = {"unshare", "--map-root-user", "--mount", "bash", "-c", lead + script}, .env = env}, 4min);
    return {result.status.code, result.output, result.errors};
  }

  void SetUp() override {
    if (with_mounts("mount -t tmpfs none state").status == 0) return;
    ASSERT_FALSE(own_environment().contains("MUSTER_REQUIRE_LABS")) << "cannot mount a tmpfs";
    GTEST_SKIP() << "this needs a mount namespace, which `unshare --map-root-user --mount` cannot make here";
  }
};

TEST_F(StateFolderTest, ARunThatFillsTheDiskReportsWhatItFoundAndResumesWhenThereIsRoom) {
  const Ended ended = with_mounts(R"(mount -t tmpfs -o size=160k none state
certify >full; mount -o remount,size=20m state; muster certify --resume -q -o json)");
  const std::string first = read_file(folder.path("full"));
  EXPECT_THAT(first, HasSubstr("database or disk is full"));
  EXPECT_THAT(first, HasSubstr("Go on with `muster certify --resume"));
  EXPECT_THAT(first, HasSubstr("node-002"));
  EXPECT_THAT(ended.named("findings"), ElementsAre("node-002 WorkloadFailed"));
  EXPECT_EQ(ended.json()["nodes"]["passed"].integer(), 63);
}

/// A WorkloadRun of one job on each node.
std::string running(const std::string& script) {
  return fmt::format(
      "{{kind: WorkloadRun, spec: {{numNodes: 1, orchestration: {{maxConcurrent: 1}}, framework: {{exec: "
      "{{command: [sh, -c, "
      "'{}']}}}}}}}}",
      script);
}

TEST_F(StateFolderTest, ADiskThatFillsInTheLastJobKeepsTheVerdict) {
  for (const int status : {0, 1}) {
    folder.write("job.yaml",
                 running(fmt::format("cat /dev/zero >{}; exit {}", folder.path("state/filler"), status)));
    const Ended ended = with_mounts(R"(mount -t tmpfs -o size=2m none state
muster run job.yaml --nodes 1 -q >/dev/null; echo "run $?" >&2; muster report -o json)");
    EXPECT_EQ(ended.errors, fmt::format("run {}\n", status));
    EXPECT_EQ(ended.status, status);
    EXPECT_EQ(ended.json()["run"]["state"].text(), "finished");
  }
}

TEST_F(StateFolderTest, LogsThatOutgrowTheDiskKeepTheirEndsAndCostNoVerdict) {
  folder.write("job.yaml", running("seq 1000000"));
  const Ended ended = with_mounts(R"(mount -t tmpfs -o size=2m none state
muster run job.yaml --nodes 3 -q >/dev/null; echo "run $?"; muster report >/dev/null; echo "report $?"
for log in state/runs/*/logs/*; do echo $(head -1 $log) $(grep -c "left out" $log) $(tail -1 $log); done)");
  EXPECT_EQ(ended.output, "run 0\nreport 0\n1 1 1000000\n1 1 1000000\n1 1 1000000\n") << ended.errors;
}

TEST_F(StateFolderTest, ADiskThatIsFullAlreadyStartsNothingAndKeepsEarlierRuns) {
  const Ended ended = with_mounts(R"(mount -t tmpfs -o size=2m none state
certify >/dev/null; cat /dev/zero >state/filler 2>/dev/null; certify; echo "status $?" >&2; muster report -o json)");
  EXPECT_THAT(ended.errors, testing::AllOf(HasSubstr("disk is full"), HasSubstr("status 3")));
  EXPECT_EQ(ended.json()["nodes"]["passed"].integer(), 63);
}

TEST_F(StateFolderTest, AReadOnlyFolderRefusesNewRunsAndShowsOldOnes) {
  const Ended ended = with_mounts(R"(certify >/dev/null; mount --bind -o ro state state
certify; echo "status $?" >&2; muster history >&2; muster report -o json)");
  EXPECT_THAT(ended.errors, HasSubstr("Read-only file system; set MUSTER_STATE_DIR\nstatus 3"));
  EXPECT_THAT(ended.errors, HasSubstr("node-002"));
  EXPECT_THAT(ended.named("findings"), ElementsAre("node-002 WorkloadFailed"));
}

TEST_F(StateFolderTest, ALimitOnFileSizeIsAMessageAndNoSignal) {
  const Ended ended = with_mounts("ulimit -f 8; certify");
  EXPECT_EQ(ended.status, 3);
  EXPECT_THAT(ended.errors, HasSubstr("the journal"));
}

TEST_F(StateFolderTest, AFolderWithoutLocksIsRefusedWithTheCure) {
  const Ended ended =
      with_mounts(fmt::format("LD_PRELOAD={} certify", build_path("tests/run/faults/system/libno_locks.so")));
  EXPECT_EQ(ended.status, 3);
  EXPECT_THAT(ended.errors, HasSubstr("on Lustre the mount option flock"));
}

TEST_F(StateFolderTest, AClosedPipeKeepsTheVerdictAndAFullOneIsNoPass) {
  const Ended ended = with_mounts(R"(exec 3> >(true); wait $!
muster certify --backend sim 2>&3 >&3; echo "closed $?"
muster report -o html >&3; echo "report $?"
muster report >/dev/full; echo "full $?"
certify --results-file /dev/full | head -1)");
  EXPECT_THAT(ended.output, testing::StartsWith("closed 0\nreport 0\nfull 3\nFAILED"));
  EXPECT_THAT(ended.errors, HasSubstr("No space left on device; `muster report"));
}

TEST_F(StateFolderTest, ManyMustersShareAFolder) {
  const Ended ended =
      with_mounts("for _ in 1 2 3 4 5 6; do certify >/dev/null & done; wait; muster history -o json");
  EXPECT_EQ(ended.errors, "");
  EXPECT_EQ(ended.json()["repeatOffenders"].items().at(0)["runs"].items().size(), 6);
}

TEST_F(StateFolderTest, TwoMustersNeverShareARun) {
  const pid_t first = start({"certify", "--nodes", "2", "--duration", "10m"});
  await("burn-in --device");
  const Ended second = muster({"certify", "--resume"});
  EXPECT_EQ(second.status, 2);
  EXPECT_THAT(second.errors, HasSubstr("still going on in another process"));
  kill(first, SIGINT);
  EXPECT_THAT(finish().output, testing::AllOf(HasSubstr("Interrupted"), Not(HasSubstr("locked"))));
}

}  // namespace
}  // namespace muster::test
