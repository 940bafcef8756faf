// Jobs that a scheduler holds back, and jobs that outlive the process that launched them.

#include "run/engine/engine.h"
#include "run/engine/harness.h"
#include "support/nccl_output.h"

namespace muster::test {
namespace {

constexpr const char* kNoRoom = "0/2 nodes are available: 2 Insufficient nvidia.com/gpu";

/// Held back for `held`, or for ever, and then done in a minute.
Script held_back(std::optional<Duration> held) {
  return [held](const Launch& launch) {
    Behaviour behaviour{nccl_output(900), 0, held ? std::optional(*held + 1min) : std::nullopt};
    behaviour.other_events.emplace_back(1s, JobBlocked{launch.job, kNoRoom});
    if (held) behaviour.other_events.emplace_back(*held, JobBlocked{launch.job});
    return behaviour;
  };
}

TEST(Blocked, TimeInAQueueCountsNeitherAgainstTheTimeoutNorAsRunning) {
  const Result result = certify(all_reduce("timeoutPerJob: 2m"), "n[1-2] gpus=8", held_back(7h));
  EXPECT_EQ(result.outcome(), "passed") << result.text;
  EXPECT_EQ(result.job(0)["durationSeconds"].number(), 60);
}

TEST(Blocked, AJobThatIsNeverAdmittedBlamesNobodyAndCarriesTheSchedulersWords) {
  const Result result = certify(all_reduce("queueTimeout: 3h"), "n[1-2] gpus=8", held_back(std::nullopt));
  EXPECT_THAT(result.findings(), IsEmpty());
  EXPECT_THAT(result.untested(), ElementsAre("n[1-2] Blocked"));
  EXPECT_EQ(result.job(0)["message"].text(), std::string("the job was blocked for 3h: ") + kNoRoom);
}

TEST(Blocked, AJobThatHangsOnceAdmittedStillTimesOut) {
  const Result result = certify(all_reduce("timeoutPerJob: 2m"), "n[1-2] gpus=8", [](const Launch& launch) {
    Behaviour behaviour = held_back(1h)(launch);
    behaviour.takes.reset();
    return behaviour;
  });
  EXPECT_EQ(result.job(0)["reason"].text(), "JobTimedOut");
  EXPECT_EQ(result.job(0)["durationSeconds"].number(), 120 + 1);
}

TEST(Timeouts, AJobThatStillPrintsRowsBlamesNobody) {
  const Result result =
      certify(all_reduce("timeoutPerJob: 2m"), "n[1-2] gpus=8", [](const Launch& /*launch*/) {
        const std::string row = "1024 256 float sum -1 10.0 2.00 3.00 0 10.0 2.00 3.00 0\n";
        return Behaviour{.takes = std::nullopt,
                         .early_output = {{1s, nccl_banner()}, {30s, row}, {90s, row}}};
      });
  EXPECT_THAT(result.findings(), IsEmpty());
  EXPECT_THAT(result.untested(), ElementsAre("n[1-2] Misconfigured"));
}

TEST(Blocked, TimeThatTheLaunchSpentWaitingForTheJournalIsGivenBack) {
  Engine engine(plan(all_reduce("timeoutPerJob: 1m"), "n[1-2] gpus=8"), Time());
  const std::string job = engine.step(Time(), {}).launches.at(0).job;
  EXPECT_THAT(engine.step(Time(5min), {JobBlocked{job}}).stops, IsEmpty());
  EXPECT_EQ(engine.next_alarm(), Time(6min));
}

/// A run as its process left it at `until`, with the first of its two groups launched.
Run abandoned(const std::string& options, Duration until) {
  Engine engine(plan(all_reduce("nodesPerJob: 2, maxConcurrent: 1, " + options), "n[1-4] gpus=8"), Time());
  engine.step(Time(), {});
  engine.step(Time(until), {});
  return std::move(engine).take_run();
}

TEST(Reattaching, PicksALaunchedJobUpUnderItsOwnAttemptAndLaunchesTheRest) {
  ScriptedBackend backend(measuring(900));
  backend.outlives = true;
  const Result result = carry_out(abandoned("", 1min), backend);
  EXPECT_EQ(result.outcome(), "passed");
  ASSERT_THAT(result.groups, ElementsAre("n[1-2]", "n[3-4]"));
  EXPECT_TRUE(result.launches[0].reattach);
  EXPECT_FALSE(result.launches[1].reattach);
  EXPECT_EQ(result.job(0)["attempts"].integer(), 1);
}

TEST(Reattaching, TellsTheBackendWhetherTheJobWasEverCreated) {
  Engine first(abandoned("", 1min), Time(), Engine::Resumption::kReattach);
  const Launch launch = first.step(Time(), {}).launches.at(0);
  EXPECT_FALSE(launch.created);
  EXPECT_FALSE(first.step(Time(), {JobCreated{launch.job}}).changes.empty());
  Engine second(first.run(), Time(), Engine::Resumption::kReattach);
  EXPECT_TRUE(second.step(Time(), {}).launches.at(0).created);
}

TEST(Reattaching, KeepsTheReasonForWhichAJobWasBeingStopped) {
  ScriptedBackend backend(measuring(900));
  backend.outlives = true;
  const Result result = carry_out(abandoned("timeoutPerJob: 1m", 1min), backend);
  EXPECT_EQ(result.job(0)["reason"].text(), "JobTimedOut");
  EXPECT_EQ(result.job(1)["reason"].text(), "Passed");
}

TEST(Reattaching, DoesNotGiveARunItsDeadlineAgain) {
  Engine engine(abandoned("deadline: 1h", 1min), Time(2h), Engine::Resumption::kReattach);
  EXPECT_THAT(engine.step(Time(2h), {}).stops, ElementsAre("1-nccl-all-reduce-r1-g1"));
  EXPECT_EQ(engine.run().status.halt->reason, Reason::kDeadlineExceeded);
}

}  // namespace
}  // namespace muster::test
