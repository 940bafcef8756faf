#include "model/manifest/schedule.h"

#include "clients/kube/object.h"
#include "operator/runs/other_work.h"
#include "operator/runs/planned.h"
#include "operator/runs/schedules.h"
#include "run/plan/option_checks.h"
#include "support/clock/stepped_clock.h"
#include "support/refusal.h"

namespace muster::test {
namespace {

/// By default after a Friday.
std::string next_time(const char* cron, const char* after = "2026-03-06T10:30:00Z") {
  return format_time(Schedule(cron).next_after(kube::parse_time(after).value()));
}

TEST(Schedules, NameTheTimesThatCronWould) {
  EXPECT_EQ(next_time("* * * * *"), "2026-03-06T10:31:00Z");
  EXPECT_EQ(next_time("30 10 * * *"), "2026-03-07T10:30:00Z");
  EXPECT_EQ(next_time("*/20 * * * *"), "2026-03-06T10:40:00Z");
  EXPECT_EQ(next_time("5/15 1-9/4,22 * * *"), "2026-03-06T22:05:00Z");
  EXPECT_EQ(next_time("0 2 * * Mon-fri"), "2026-03-09T02:00:00Z");
  EXPECT_EQ(next_time("0 0 * * 7"), "2026-03-08T00:00:00Z");
  EXPECT_EQ(next_time("0 0 1 jan *"), "2027-01-01T00:00:00Z");
  EXPECT_EQ(next_time("0 0 29 2 *", "2097-01-01T00:00:00Z"), "2104-02-29T00:00:00Z");
  EXPECT_EQ(next_time("@hourly"), "2026-03-06T11:00:00Z");
  EXPECT_EQ(next_time("@daily"), "2026-03-07T00:00:00Z");
  EXPECT_EQ(next_time("@weekly"), "2026-03-08T00:00:00Z");
  EXPECT_EQ(next_time("@midnight"), "2026-03-07T00:00:00Z");
  EXPECT_EQ(next_time("@monthly"), "2026-04-01T00:00:00Z");
  EXPECT_EQ(next_time("@yearly"), "2027-01-01T00:00:00Z");
  EXPECT_EQ(next_time("0 */24 * * *"), "2026-03-07T00:00:00Z");
  EXPECT_EQ(next_time("*/60 * * * *"), "2026-03-06T11:00:00Z");
  EXPECT_EQ(next_time("0 0 ? * tue"), "2026-03-10T00:00:00Z");
  EXPECT_EQ(next_time("0 0 * * sat-sun", "2026-03-07T10:30:00Z"), "2026-03-08T00:00:00Z");
}

TEST(Schedules, FollowASystemClockThatIsSet) {
  const Time now = current_time();
  const Time before = Schedule("@hourly").next_after(now);
  const SteppedClock stepped(std::chrono::minutes(20));
  const Time after = Schedule("@hourly").next_after(now);
  EXPECT_THAT(before - after, testing::AnyOf(std::chrono::minutes(20), std::chrono::minutes(-40)));
  EXPECT_THAT(format_time(after), testing::EndsWith(":00:00Z"));
  EXPECT_EQ(kube::parse_time(format_time(after)), after);
}

TEST(Schedules, TakeEitherKindOfDayOnlyIfBothAreRestricted) {
  EXPECT_EQ(next_time("0 0 20 * tue"), "2026-03-10T00:00:00Z");
  EXPECT_EQ(next_time("0 0 7 * tue"), "2026-03-07T00:00:00Z");
  EXPECT_EQ(next_time("0 0 */2 * tue"), "2026-03-17T00:00:00Z");
}

TEST(Schedules, ThatAreWrongSayWhere) {
  const std::map<std::string, std::string> faults = {{"", "expected five fields"},
                                                     {"@reboot", "@monthly or @yearly"},
                                                     {"0 0 0 * * *", "expected five fields"},
                                                     {"60 * * * *", "the minute from 0 to 59, found '60'"},
                                                     {"0 1, * * *", "the hour from 0 to 23, found ''"},
                                                     {"0 0 0 * *", "the day of the month from 1 to 31"},
                                                     {"0 0 * *-3 *", "the month from 1 to 12, found '*'"},
                                                     {"*/0 * * * *", "a step of 1 or more"},
                                                     {"0 22-2 * * *", "runs backwards"},
                                                     {"0 0 30 feb *", "never comes"}};
  for (const auto& fault : faults)
    EXPECT_THAT(refusal([&] { const Schedule schedule(fault.first); }), HasSubstr(fault.second));
}

TEST(Schedules, InAFileAreCheckedAndSaidNotToApplyHere) {
  const auto read = [](const char* cron) {
    return read_manifest(
        fmt::format(
            "spec: {{schedule: '{}', categories: [{{domain: communication, variant: cpu-all-reduce}}]}}",
            cron),
        "file");
  };
  EXPECT_THAT(refusal([&] { read("daily"); }), HasSubstr("file:1: spec.schedule: expected five fields"));
  EXPECT_THAT(check_options(read("@daily"), Catalog::load(), false),
              Contains(HasSubstr("this is a single run")));
}

TEST(Schedules, MakeChecksOfFewerNodesAndNothingMore) {
  const Doc parent = yaml(R"({apiVersion: muster.dev/v1alpha1, kind: Certification,
      metadata: {name: nightly, namespace: team, uid: u, labels: {a: b}, annotations: {c: d}},
      spec: {schedule: '@daily', target: {nodeSelector: {e: f}}, expectedInventory: {nodeCount: 9, gpuProduct: g}}})");
  const Doc check = runs::scheduled_check(parent, kube::parse_time("2026-03-06T10:30:00Z").value(), {"n2"});
  EXPECT_EQ(kube::key_of(check).text(), "team/nightly-202603061030");
  EXPECT_EQ(kube::controller_of(check)["uid"].text(), "u");
  EXPECT_EQ(check["metadata"]["labels"], yaml("{muster.dev/schedule: u}"));
  EXPECT_EQ(check["spec"],
            yaml("{target: {nodeSelector: {e: f}, nodeNames: [n2]}, expectedInventory: {gpuProduct: g}}"));
}

TEST(OtherWork, OccupiesGpusByAskingForThemAndCpusUnlessItIsTheSystems) {
  const auto occupied = [](const char* pod) {
    const runs::Occupant occupant = runs::read_occupant(yaml(pod));
    return fmt::format("{}{}", occupant.occupies(false) ? "gpu " : "", occupant.occupies(true) ? "cpu" : "");
  };
  EXPECT_EQ(occupied("spec: {containers: [{resources: {limits: {nvidia.com/gpu: '0'}}}]}"), "cpu");
  EXPECT_EQ(occupied("spec: {containers: [{resources: {limits: {nvidia.com/gpu: '1'}}}]}"), "gpu cpu");
  EXPECT_EQ(occupied("spec: {initContainers: [{resources: {limits: {nvidia.com/mig-1g.10gb: '1'}}}]}"),
            "gpu cpu");
  EXPECT_EQ(occupied("{metadata: {namespace: kube-system}, spec: {resourceClaims: [{name: c}]}}"), "");
  EXPECT_EQ(occupied("spec: {resourceClaims: [{name: c}]}"), "gpu cpu");
  EXPECT_TRUE(runs::read_occupant(yaml("{metadata: {creationTimestamp: '2026-03-01T08:00:00Z'}, spec: "
                                       "{schedulingGates: [{name: muster.dev/placement}]}}"))
                  .unschedulable_since);
  EXPECT_EQ(occupied("metadata: {namespace: kube-system}"), "");
  EXPECT_EQ(occupied("metadata: {ownerReferences: [{kind: DaemonSet, controller: true}]}"), "");
  EXPECT_EQ(runs::read_occupant(yaml("status: {nominatedNodeName: n1}")).node, "n1");
}

}  // namespace
}  // namespace muster::test
