#include <fmt/core.h>

#include <csignal>
#include <filesystem>

#include "base/files.h"
#include "formats/doc/fields.h"
#include "support/muster.h"
#include "support/nccl_output.h"

namespace muster::test {
namespace {

class CommandBackend : public MusterTest {
 protected:
  /// The flags for a launcher that runs `body` in the test's folder, where `good.log` is a healthy run's
  /// output.
  Strings launching(const std::string& body, Strings more) {
    folder.write("good.log", nccl_output(400));
    const std::string launcher =
        folder.script("my launcher", fmt::format("cd '{}'\n{}", folder.path(), body));
    more.insert(more.end(), {"--backend", "command", "--launcher", launcher});
    if (!contains(more, "--inventory")) more.insert(more.end(), {"--hosts", "n[1-4] gpus=8"});
    return more;
  }
};

TEST_F(CommandBackend, TheLauncherGetsExactlyWhatRenderShows) {
  const Strings flags = launching(
      R"(printf '%s\n' "$MUSTER_ROUND $MUSTER_HOSTS $MUSTER_TASKS_PER_NODE $ODD" "$@" >"$MUSTER_JOB"; cat good.log)",
      {"--nodes-per-job", "3", "--max-bytes", "1G", "--env", "ODD=$(touch x) 'y", "--set", "program=a b;c"});
  EXPECT_EQ(certify(flags).status, 0);
  Strings render = {"render", "-o", "json"};
  render.insert(render.end(), flags.begin(), flags.end());
  const Doc jobs = muster(render).json()["workflows"].items().at(0)["jobs"];
  ASSERT_EQ(jobs.items().size(), 6) << "two groups, and two rounds of pairs to compare them with";
  for (const Doc& job : jobs.items()) {
    auto words = from_doc<Strings>(job["runs"].items().at(0)["command"]);
    words[0] = fmt::format("{} {} 8 $(touch x) 'y", job["round"].integer(),
                           join(from_doc<Strings>(job["nodes"]), ","));
    EXPECT_EQ(read_file(folder.path(job["name"].text())), join(words, "\n") + "\n");
  }
  EXPECT_THAT(read_file(folder.path("1-nccl-all-reduce-r2-g1")),
              testing::StartsWith("2 n2,n3,n4 8 $(touch x) 'y\na b;c\n-b\n8\n-e\n1G\n"));
  EXPECT_FALSE(std::filesystem::exists(folder.path("x")));
}

// NVCRE #418.
TEST_F(CommandBackend, AllOutputIsReadThoughTheLauncherLeavesAtOnce) {
  const Ended ended =
      certify(launching("yes 'n1:1:1 [0] NCCL INFO Channel 00' | head -n 200000; exec cat good.log",
                        {"--threshold", "busBandwidthGBps=value >= 400"}));
  EXPECT_EQ(ended.status, 0) << ended.output;
}

TEST_F(CommandBackend, ATimeoutEndsEvenADetachedChild) {
  Strings flags = launching("head -n 2 good.log; setsid sleep 500 & trap '' TERM; sleep 500",
                            {"--timeout-per-job", "1s", "--node-list", "n1"});
  flags.insert(flags.begin(), "certify");
  start(flags);
  EXPECT_THAT(finish().named("findings"), Contains("n1 JobTimedOut"));
  EXPECT_THAT(processes(), IsEmpty());
}

TEST_F(CommandBackend, AfterKill9TheLaunchersEndAndResumeRunsOnlyTheRest) {
  Strings flags = launching(
      "echo $MUSTER_HOSTS >>launched; [[ $MUSTER_HOSTS != n3 || -e mended ]] || sleep 500; cat good.log",
      {"--test-scale", "intra-node", "--max-concurrent", "1"});
  flags.insert(flags.begin(), "certify");
  const pid_t pid = start(flags);
  await("sleep 500");
  kill(pid, SIGKILL);
  finish();
  ASSERT_TRUE(eventually([&] { return processes().empty(); }));
  folder.write("mended", "");
  flags.emplace_back("--resume");
  EXPECT_EQ(muster(flags).status, 0);
  EXPECT_EQ(read_file(folder.path("launched")), "n1\nn2\nn3\nn3\nn4\n");
  EXPECT_THAT(muster(flags).errors, HasSubstr("already finished"));
}

TEST_F(CommandBackend, ANodeThatTheInventoryFileMarksUnhealthyFailsWhileItsJobRuns) {
  const auto nodes = [](const char* status) {
    return fmt::format(
        "items:\n- metadata: {{name: a}}\n- metadata: {{name: b}}\n  status: {{conditions: [{{type: GpuOk, "
        "status: '{}'}}]}}\n",
        status);
  };
  folder.write("later.yaml", nodes("False"));
  const Ended ended =
      certify(launching("head -n 2 good.log; cat later.yaml >nodes.yaml; sleep 500",
                        {"--inventory", folder.write("nodes.yaml", nodes("True")), "--node-health",
                         "node.status.conditions.exists(c, c.type == 'GpuOk' && c.status == 'False')"}));
  EXPECT_THAT(ended.named("findings"), ElementsAre("b NodeUnhealthy"));
}

TEST_F(CommandBackend, BadInputExits2BeforeAnythingIsLaunched) {
  const std::vector<std::pair<Strings, std::string>> cases = {
      {{"--threshold", "busBandwidth=value > 1"}, "did you mean 'busBandwidthGBps'?"},
      {{"--category", "communication/nccl-allreduce"}, "did you mean 'communication/nccl-all-reduce'?"},
      {{"--nodes-per-jobs", "2"}, "did you mean '--nodes-per-job'?"},
      {{"--nodes-per-job", "two"}, "--nodes-per-job: expected a whole number"},
      {{"--set", "numCycle=2"}, "did you mean 'numCycles'?"},
      {{"--ssh", "ssh"}, "--ssh is for --backend ssh"},
      {{"--results-file", folder.path("no/such/file")}, "--results-file: cannot write"},
      {{"--inventory", folder.path("absent")}, "absent: No such file"},
      {{"--inventory", folder.write("evil", "n1\nn2;reboot\n")}, "evil:2: 'n2;reboot' is not a node name"},
      {{folder.write("empty.yaml", "")}, "holds no Certification"},
  };
  for (const auto& [flags, cause] : cases) {
    const Ended ended = certify(launching("touch launched", flags));
    EXPECT_EQ(ended.status, 2) << cause;
    EXPECT_THAT(ended.errors, HasSubstr(cause));
  }
  EXPECT_FALSE(std::filesystem::exists(folder.path("launched")));
  EXPECT_THAT(certify({"--backend", "command", "--hosts", "a", "--launcher", "no-such-launcher"}).errors,
              HasSubstr("no-such-launcher is not a program"));
  EXPECT_THAT(muster({"certfy"}).errors, HasSubstr("did you mean 'certify'?"));
  EXPECT_EQ(muster({}).status, 2);
}

TEST_F(CommandBackend, FilesSavedOnWindowsAndStandardInputJustWork) {
  const std::string inventory = folder.write("hosts.txt", "\xEF\xBB\xBFn1\r\nn2\r\n");
  const std::string manifest =
      "\xEF\xBB\xBFspec:\r\n  gpusPerNode: 8\r\n  categories:\r\n  - domain: communication\r\n    variant: "
      "nccl-all-reduce\r\n";
  Strings flags = launching("[[ $MUSTER_HOSTS == n1,n2 ]] && cat good.log", {"-", "--inventory", inventory});
  flags.insert(flags.begin(), "certify");
  EXPECT_EQ(muster(flags, manifest).status, 0);
}

TEST_F(CommandBackend, ARunThatCannotBeginStillGivesAJsonResult) {
  const Ended ended = certify(launching("true", {"--node-list", "elsewhere"}));
  EXPECT_EQ(ended.status, 3);
  EXPECT_EQ(ended.json()["result"].text(), "could-not-test");
}

}  // namespace
}  // namespace muster::test
