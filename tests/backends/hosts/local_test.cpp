#include <csignal>

#include "base/files.h"
#include "support/muster.h"

namespace muster::test {
namespace {

class Local : public MusterTest {
 protected:
  /// Two pairs: node1 and node2 pass at once, and node3 and node4 stay running.
  pid_t start_with_one_pair_stuck(Strings more = {}) {
    env["MUSTER_PROBE_DRILL"] = "hang:node4";
    more.insert(more.begin(), {"certify", "--nodes-per-job", "2", "--max-bytes", "64K"});
    const pid_t pid = start(more);
    await("all-reduce", "MUSTER_NODE=node4");
    EXPECT_TRUE(eventually([&] { return contains(muster({"report"}).output, "2 passed"); }));
    env.erase("MUSTER_PROBE_DRILL");
    return pid;
  }
};

TEST_F(Local, TheExamplePassesWithTheRealProbe) {
  const Ended ended = certify({source_path("examples/local.yaml")});
  EXPECT_EQ(ended.status, 0) << ended.output;
  EXPECT_EQ(ended.json()["nodes"]["passed"].integer(), 4);
  EXPECT_EQ(ended.json()["workflows"].items().at(2)["jobs"].items().at(0)["dataCheck"].text(), "passed");
  EXPECT_THAT(logs_of(ended), HasSubstr("# Out of bounds values : 0 OK"));
  EXPECT_THAT(processes(), IsEmpty());
  EXPECT_EQ(muster({"report", "-o", "json"}).output, ended.output);
}

TEST_F(Local, AProbeThatIsKilledEachTimeFailsItsNodeAlone) {
  env["MUSTER_PROBE_DRILL"] = "crash:node3";
  const Ended ended = certify({"--nodes-per-job", "2", "--max-bytes", "64K"});
  EXPECT_EQ(ended.status, 1);
  EXPECT_THAT(ended.named("findings"), ElementsAre("node3 WorkloadFailed"));
  EXPECT_THAT(ended.output, HasSubstr("the process on node3 was killed by signal 9"));
  EXPECT_EQ(ended.json()["nodes"]["passed"].integer(), 3);
}

TEST_F(Local, CorruptingOneRanksDataFailsItsNode) {
  env["MUSTER_PROBE_DRILL"] = "corrupt:node2";
  const Ended ended = certify({"--nodes-per-job", "2", "--max-bytes", "64K"});
  EXPECT_EQ(ended.status, 1);
  EXPECT_THAT(ended.named("findings"), ElementsAre("node2 WrongData"));
}

TEST_F(Local, AHungTestIsKilledAndTheSameAgentsRunTheNextRound) {
  env["MUSTER_PROBE_DRILL"] = "hang:node2";
  start({"certify", "--nodes", "2", "--max-bytes", "64K", "--timeout-per-job", "2s", "--repeat-count", "2"});
  const pid_t first_test = await("all-reduce", "MUSTER_NODE=node2");
  const pid_t agent = await("agent --node node2");
  ASSERT_TRUE(eventually([&] { return !is_running(first_test); }));
  await("all-reduce", "MUSTER_NODE=node2");
  EXPECT_TRUE(is_running(agent));
  EXPECT_THAT(finish().named("findings"), ElementsAre("node1 JobTimedOut", "node2 JobTimedOut"));
}

TEST_F(Local, AnAgentThatDiesIsEvidenceAboutItsNode) {
  start_with_one_pair_stuck();
  kill(await("agent --node node4"), SIGKILL);
  EXPECT_THAT(finish().named("findings"), ElementsAre("node4 AgentLost"));
}

TEST_F(Local, SoIsOneThatFallsSilent) {
  start_with_one_pair_stuck({"--agent-timeout", "5s"});
  kill(await("agent --node node3"), SIGSTOP);
  const Ended ended = finish();
  EXPECT_THAT(ended.named("findings"), ElementsAre("node3 AgentLost"));
  EXPECT_THAT(ended.output, HasSubstr("silent for 5s"));
}

TEST_F(Local, AgentsThatDieTogetherBlameNobodyAndTheRunCanResume) {
  start_with_one_pair_stuck();
  for (const Sighting& agent : processes("muster-probe agent")) kill(agent.pid, SIGKILL);
  const Ended ended = finish();
  EXPECT_EQ(ended.status, 3);
  EXPECT_THAT(ended.named("findings"), IsEmpty());
  EXPECT_EQ(certify({"--resume"}).status, 0);
}

// NVCRE #79: an ended wait gave no report and no results file.
TEST_F(Local, CtrlCEndsEveryChildAndWritesThePartialReport) {
  kill(start_with_one_pair_stuck({"--results-file", folder.path("results.json")}), SIGINT);
  const Ended ended = finish();
  EXPECT_EQ(ended.status, 3);
  EXPECT_THAT(processes(), IsEmpty());
  EXPECT_THAT(ended.named("untested"), ElementsAre("node3 Interrupted", "node4 Interrupted"));
  EXPECT_EQ(read_file(folder.path("results.json")), ended.output);
}

// NVCRE #79 and NVIDIA/aicr #2683.
TEST_F(Local, TheDeadlineDoesTheSame) {
  env["MUSTER_PROBE_DRILL"] = "hang";
  start({"certify", "--deadline", "1s"});
  const Ended ended = finish();
  EXPECT_EQ(ended.status, 3);
  EXPECT_THAT(processes(), IsEmpty());
  EXPECT_THAT(ended.named("untested"), Contains("node1 DeadlineExceeded"));
}

TEST_F(Local, AfterKill9NothingIsLeftAndResumeRepeatsNoFinishedJob) {
  const pid_t pid = start_with_one_pair_stuck();
  EXPECT_THAT(certify({"--resume"}).errors, HasSubstr("still going on"));
  kill(pid, SIGKILL);
  finish();
  ASSERT_TRUE(eventually([&] { return processes().empty(); }));
  const Ended partial = muster({"report"});
  EXPECT_EQ(partial.status, 3);
  EXPECT_THAT(partial.output, HasSubstr("killed before its end"));

  const Ended resumed = certify({"--resume"});
  EXPECT_EQ(resumed.status, 0) << resumed.output;
  const Doc jobs = resumed.json()["workflows"].items().at(0)["jobs"];
  EXPECT_EQ(jobs.items().at(0)["attempts"].integer(), 1);
  EXPECT_EQ(jobs.items().at(1)["attempts"].integer(), 2);
}

TEST_F(Local, ABurnInGoesOnWithoutTheNodeThatFails) {
  env["MUSTER_PROBE_DRILL"] = "crash:node2";
  const Ended ended =
      certify({"--nodes", "3", "--duration", "2s", "--window", "500ms", "--max-bytes", "64K"});
  EXPECT_THAT(ended.named("findings"), ElementsAre("node2 WorkloadFailed"));
  EXPECT_EQ(ended.json()["nodes"]["passed"].integer(), 2) << ended.output;
  EXPECT_THAT(logs_of(ended), HasSubstr("metric=gemmTFLOPs"));
}

TEST_F(Local, AVariableThatAgentsDoNotPassOnIsNamed) {
  const Ended ended = certify({"--nodes", "1", "--max-bytes", "1K", "--env", "LD_PRELOAD=/no/such.so"});
  EXPECT_EQ(ended.status, 0);
  EXPECT_THAT(ended.output, HasSubstr("LD_PRELOAD is not set for the probe"));
}

TEST_F(Local, ATerminalGetsALiveStatusLineAndAPipeDoesNot) {
  const std::string command = build_path("muster") + " certify --max-bytes 1K";
  const std::string screen =
      run_process({.words = {"script", "-qec", command, "/dev/null"}, .env = env}, 2min).output;
  EXPECT_THAT(screen, HasSubstr("\r[....................] 0 of 1 job done, 1 running"));
  EXPECT_THAT(screen, HasSubstr("PASSED"));
  const Ended piped = muster({"certify", "--max-bytes", "1K"});
  EXPECT_THAT(piped.errors, HasSubstr("round 1, 1 job\n"));
  EXPECT_EQ((piped.output + piped.errors).find_first_of("\r\x1b"), std::string::npos);
}

}  // namespace
}  // namespace muster::test
