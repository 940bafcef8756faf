#include <fmt/core.h>

#include <csignal>

#include "pods.h"

namespace muster::test {
namespace {

using namespace preflight::variables;

class MappedPods : public Pods {
 protected:
  MappedPods() { env[kMap] = folder.path("map.json"); }

  Pod& start_uid(const std::string& uid) { return start_pod({{kPodUid, uid}}); }

  /// Pod i has the i-th of `uids`, runs on node ni, and holds `ranks` ranks. All form one group, unless
  /// `groups` is set.
  void publish(const Strings& uids, int ranks = 1, const std::string& absent = "") {
    Strings members;
    for (int i = 0; i < std::ssize(uids); ++i) {
      members.push_back(fmt::format(
          "{{name: job-{0}, uid: {1}, node: n{0}, address: 127.0.0.1, ranks: {2}-{3}, absent: '{4}'}}", i,
          uids[i], i * ranks, (i + 1) * ranks - 1, uids[i] == absent ? "it has started" : ""));
    }
    mount("map.json", fmt::format("{{version: 1, gang: team/job, attempt: {}, members: [{}], kinds: [{{name: "
                                  "dp, groups: [{}]}}]}}",
                                  join(uids, "-"), join(members, ", "),
                                  groups.empty() ? fmt::format("0-{}", uids.size() * ranks - 1) : groups));
  }

  static bool says(const Pod& pod, const std::string& words) {
    return eventually([&] { return contains(pod.log(), words); });
  }

  std::string groups;
};

TEST_F(MappedPods, TheProgramNeedsNoLibraryAndRunsFromItsOwnCopy) {
  EXPECT_THAT(run_process({.words = {"readelf", "-d", program[0]}}, 1min).output,
              HasSubstr("no dynamic section"));
  for (int time = 0; time < 2; ++time) ASSERT_EQ(muster({"stage", folder.path("bin")}).status, 0);
  // Every checked pod gets a copy.
  EXPECT_LT(std::filesystem::file_size(folder.path("bin/muster-preflight")), 8'000'000);
  EXPECT_FALSE(std::filesystem::exists(folder.path("bin/muster-health-event")));
  program = {folder.path("bin/muster-preflight")};
  Pod& second = start_uid("b");
  Pod& first = start_uid("a");
  publish({"a", "b"});
  for (Pod* pod : {&first, &second}) {
    EXPECT_EQ(pod->status(), 0) << pod->log();
    EXPECT_EQ(pod->summary().message, "2 nodes and 1 group passed; nothing could judge the speed")
        << pod->log();
    EXPECT_EQ(pod->summary().gang, "team/job");
  }
}

TEST_F(MappedPods, AllGetOneVerdictThatNamesTheSlowNodeAndNotRankZeros) {
  use_gpu_doubles("slow-rail:1:n2");
  publish({"a", "b", "c", "d"}, 2);
  std::vector<Pod*> pods;
  for (const char* uid : {"a", "b", "c", "d"}) pods.push_back(&start_uid(uid));
  for (Pod* pod : pods) {
    EXPECT_EQ(pod->status(), 1) << pod->log();
    EXPECT_EQ(pod->summary().message, "n2 is at fault, in dp/0");
    EXPECT_EQ(write_summary(pod->summary()), write_summary(pods[0]->summary()));
  }
}

TEST_F(MappedPods, AGroupRunsWhileAnotherGroupsMemberIsStillAwaited) {
  use_gpu_doubles();
  groups = "0-3, 4-7, 8-11";
  publish({"a", "b", "c", "d", "e", "f"}, 2);
  std::vector<Pod*> pods;
  for (const char* uid : {"a", "b", "c", "e", "f"}) pods.push_back(&start_uid(uid));
  // Five nodes' own checks, and the first and the last group.
  ASSERT_TRUE(says(*pods[0], "waiting for n3; 7 tests run so far")) << pods[0]->log();
  pods.push_back(&start_uid("d"));
  for (Pod* pod : pods) {
    EXPECT_EQ(pod->summary().message, "6 nodes and 3 groups passed") << pod->log();
    // Nothing ran twice.
    EXPECT_EQ(pod->summary().rounds, 2);
  }
}

TEST_F(MappedPods, ALatePeerHearsOfAFaultThatWasMetBeforeItCame) {
  use_gpu_doubles("slow-rail:1:n0");
  groups = "0-3, 4-7";
  publish({"a", "b", "c", "d"}, 2);
  std::vector<Pod*> pods;
  for (const char* uid : {"a", "b", "c"}) pods.push_back(&start_uid(uid));
  ASSERT_TRUE(says(*pods[0], "waiting for n3; 4 tests run so far")) << pods[0]->log();
  pods.push_back(&start_uid("d"));
  for (Pod* pod : pods) {
    EXPECT_EQ(pod->status(), 1) << pod->log();
    EXPECT_EQ(pod->summary().message, "n0 is at fault, in dp/0");
  }
}

TEST_F(MappedPods, WaitingForAPeerCostsNoBudget) {
  use_gpu_doubles();
  env[kBudget] = "20s";
  publish({"a", "b"});
  Pod& leader = start_uid("a");
  ASSERT_TRUE(says(leader, "waiting for n1")) << leader.log();
  std::this_thread::sleep_for(20s);
  for (Pod* pod : {&leader, &start_uid("b")})
    EXPECT_EQ(pod->summary().result, Outcome::kPassed) << pod->log();
}

TEST_F(MappedPods, APeerThatLeavesDuringTheWaitMayComeBack) {
  publish({"a", "b", "c"});
  Pod& leader = start_uid("a");
  Pod& restarted = start_uid("b");
  ASSERT_TRUE(says(leader, "waiting for n2; 2 tests run so far")) << leader.log();
  restarted.process->stop();
  restarted.status();
  for (Pod* pod : {&leader, &start_uid("b"), &start_uid("c")})
    EXPECT_EQ(pod->summary().message, "3 nodes and 1 group passed") << pod->log();
}

TEST_F(MappedPods, ChecksThatAllHangBlameNobodyThoughSomeBeganEarly) {
  env["MUSTER_PROBE_DRILL"] = "hang";
  env[kBudget] = "3s";
  publish({"a", "b"});
  Pod& leader = start_uid("a");
  ASSERT_TRUE(says(leader, "waiting for n1; 1 test run so far")) << leader.log();
  for (Pod* pod : {&leader, &start_uid("b")}) {
    EXPECT_EQ(pod->status(), 0) << pod->log();
    EXPECT_EQ(pod->summary().result, Outcome::kCouldNotTest);
    EXPECT_THAT(pod->summary().untested,
                testing::Each(testing::Field(&Untested::reason, testing::Ne(Reason::kNotReady))));
  }
}

// NVSentinel 1210: a replaced pod's line stayed in the list of peers.
TEST_F(MappedPods, AReplacedPodIsMetUnderTheFreshMap) {
  publish({"a", "old"});
  Pod& first = start_uid("a");
  Pod& replacement = start_uid("new");
  ASSERT_TRUE(says(first, "waiting for n1; 1 test run so far")) << first.log();
  publish({"a", "new"});
  for (Pod* pod : {&first, &replacement}) {
    EXPECT_EQ(pod->summary().result, Outcome::kPassed) << pod->log();
    EXPECT_EQ(pod->summary().attempt, "a-new");
  }
}

TEST_F(MappedPods, APodWhosePeersHaveStartedChecksItselfAndNamesThemAsUntested) {
  publish({"a", "b"}, 1, "a");
  const preflight::PreflightSummary summary = start_uid("b").summary();
  EXPECT_EQ(summary.result, Outcome::kCouldNotTest);
  EXPECT_FALSE(summary.blocked);
  EXPECT_EQ(summary.message, "n0: it has started");
  EXPECT_THAT(summary.untested, ElementsAre(testing::Field(&Untested::name, "n0")));
  EXPECT_THAT(summary.warnings, Contains("the groups are tested without job-0: it has started"));
}

TEST_F(MappedPods, APeerThatNeverArrivesIsNamed) {
  env[kPeerTimeout] = "3s";
  publish({"a", "b"});
  for (const auto& [uid, missing] : {std::pair("a", "n1"), {"b", "n0"}}) {
    Pod& pod = start_uid(uid);
    EXPECT_EQ(pod.status(), 0) << pod.log();
    EXPECT_THAT(pod.log(), HasSubstr("COULD NOT TEST"));
    EXPECT_THAT(pod.summary().untested, Contains(testing::Field(&Untested::name, missing)));
  }
}

TEST_F(MappedPods, WithoutAUsableMapTheJobStartsUnlessItIsToBlock) {
  env[kMapTimeout] = env[kPeerTimeout] = "1s";
  const auto ending = [&](const Environment& more) {
    Environment own = more;
    own[kPodUid] = "a";
    Pod& pod = start_pod(own);
    return fmt::format("{} {}", pod.status(), pod.summary().message);
  };
  EXPECT_THAT(ending({}), testing::MatchesRegex("0 no map came to .* is muster's operator running\\?"));
  EXPECT_THAT(ending({{kOnCouldNotTest, "block"}}), testing::StartsWith("3 no map came"));
  mount("map.json", "{version: 1, members: [], awaited: [job-3]}");
  EXPECT_EQ(ending({}), "0 job-3: it did not arrive within 1s");
  mount("map.json", "{version: 1, members: [], refused: sizes do not divide}");
  EXPECT_EQ(ending({}), "2 sizes do not divide");
  EXPECT_EQ(ending({{kMode, "observe"}}), "0 sizes do not divide");
  EXPECT_THAT(ending({{kMode, "observe"}, {kBudget, "soon"}}),
              testing::StartsWith("0 MUSTER_PREFLIGHT_BUDGET: "));
}

TEST_F(MappedPods, AProbeThatCannotStartInTheImageStrandsNoJob) {
  std::filesystem::copy(program[0], folder.path(preflight::kPreflightProgram));
  program = {folder.path(preflight::kPreflightProgram)};
  publish({"a", "b"});
  for (Pod* pod : {&start_uid("a"), &start_uid("b")}) {
    EXPECT_EQ(pod->status(), 0) << pod->log();
    EXPECT_EQ(pod->summary().result, Outcome::kCouldNotTest);
  }
}

// NVSentinel 1210: a check that was killed exited 1 though it only observed, and left its diagnostic running.
TEST_F(MappedPods, ACheckThatIsKilledBlocksNothingAndLeavesNothing) {
  env["MUSTER_PROBE_DRILL"] = "hang";
  env[kMode] = "observe";
  publish({"a"});
  Pod& pod = start_uid("a");
  await("muster-probe all-reduce");
  kill(await("muster-preflight worker"), SIGKILL);
  EXPECT_EQ(pod.status(), 0) << pod.log();
  EXPECT_THAT(pod.summary().message, HasSubstr("killed by signal 9"));
  EXPECT_THAT(processes("muster-probe"), IsEmpty());
}

}  // namespace
}  // namespace muster::test
