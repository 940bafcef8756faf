#include "operator/preflight/verdicts.h"

#include "clients/kube/object.h"
#include "operator/preflight/records.h"
#include "operator/preflight/sentinel_notices.h"
#include "pods.h"

namespace muster::preflight {
namespace {

using Verdicts = PodsTest;

TEST_F(Verdicts, EachAttemptHasTheGravestOfItsPods) {
  std::vector<Doc> pods = started_job(4);
  end_check(pods[0], 0, write_summary({.result = Outcome::kPassed, .attempt = "a"}));
  end_check(pods[1], 1, write_summary({.result = Outcome::kFailed, .attempt = "a"}));
  end_check(pods[2], 0, write_summary({.result = Outcome::kPassed, .attempt = "b"}));
  const auto verdicts = verdicts_of(pods, "b");
  ASSERT_EQ(verdicts.size(), 2);
  EXPECT_EQ(verdicts.at("a").pod, &pods[1]);
  EXPECT_TRUE(verdicts.at("a").run.summary.blocked);
  EXPECT_EQ(verdicts.at("b").run.summary.result, Outcome::kPassed);
}

TEST_F(Verdicts, ACheckThatWasKilledCouldNotTestAndSpoilsNoLaterAttempt) {
  std::vector<Doc> pods = started_job(1);
  end_check(pods[0], 137, "");
  const auto verdicts = verdicts_of(pods, "later");
  ASSERT_EQ(verdicts.size(), 1);
  EXPECT_FALSE(verdicts.contains("later"));
  const Doc status = status_of(verdicts.begin()->second.run, {});
  EXPECT_EQ(status["phase"].text(), "CouldNotTest");
  EXPECT_EQ(status["summary"].text(),
            "the check in train-0 ended with status 137 (OOMKilled) and left no result");
}

TEST_F(Verdicts, AFailureGivesWayOnlyToALaterRun) {
  using std::chrono::seconds;
  const CheckRun failed{{.result = Outcome::kFailed}, true, now, now + seconds(5)};
  const Doc status = status_of(failed, {});
  EXPECT_TRUE(supersedes(failed, {}));
  EXPECT_FALSE(supersedes(failed, status));
  EXPECT_FALSE(supersedes({{.result = Outcome::kPassed}, true, now, now + seconds(6)}, status));
  EXPECT_TRUE(supersedes({{.result = Outcome::kPassed}, true, now + seconds(20), now + seconds(25)}, status));
}

TEST_F(Verdicts, ATenantCanNameOnlyTheNodesThatItRanOn) {
  const Doc status = status_of({{.findings = {{.name = "n1/train-0"},
                                              {.name = "control-plane"},
                                              {.kind = FindingKind::kGroup, .name = "n1"}}}},
                               {"n1"});
  Strings nodes;
  for (const Doc& finding : status["findings"].items()) nodes.push_back(finding["node"].text());
  EXPECT_THAT(nodes, ElementsAre("n1", "", ""));
}

TEST_F(Verdicts, NVSentinelIsToldNothingThatItWouldActOn) {
  Doc group_map = kube::new_object(kube::kPods, {"team", "train-a"});
  const PreflightSummary summary{.findings = {{.name = "n1", .reason = Reason::kWrongData},
                                              {.name = "n2", .convicted = false},
                                              {.name = "elsewhere"}},
                                 .untested = {{.name = "n3", .reason = Reason::kGpuBusy}}};
  group_map.add("status", status_of({summary}, {"n1", "n2", "n3"}));
  Strings told;
  for (const nvsentinel::HealthEvent& event : health_events_of(group_map)) {
    told.push_back(event.node + " " + event.codes.at(0));
    EXPECT_TRUE(!event.fatal && event.advice == nvsentinel::Advice::kNone && event.skip_quarantine);
  }
  EXPECT_THAT(told, ElementsAre("n1 WrongData", "n3 GpuBusy"));
}

TEST_F(Verdicts, ALabelThatIsNoGangsNameIsPassedOver) {
  for (const char* value : {"''", "A_b", "a.b"})
    EXPECT_THAT(gang_keys(pod("a", std::string("{labels: {muster.dev/group-map: ") + value + "}}")),
                IsEmpty());
  EXPECT_EQ(gang_keys(started(pod("a"))).size(), 1);
}

}  // namespace
}  // namespace muster::preflight
