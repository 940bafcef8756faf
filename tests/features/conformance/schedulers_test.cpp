#include <gmock/gmock.h>

#include "answers.h"
#include "clients/kube/object.h"
#include "features/conformance/schedulers/scheduler.h"
#include "formats/doc/write.h"
#include "support/refusal.h"

namespace muster::test {
namespace {

using namespace conformance;
using testing::HasSubstr;

TestGang gang_of_seven(bool subgroups = false) {
  return {.ns = "ns",
          .name = "g",
          .size = 7,
          .fit = 6,
          .priority_class = "low",
          .queue = "q",
          .subgroups = subgroups};
}

/// The gang's objects as a server would hold them, with a group where the scheduler makes it.
Sighting stored(const SchedulerAdapter& scheduler, const TestGang& gang) {
  Sighting seen{.group = parse_yaml("spec: {podSets: [{count: 7}]}", "").at(0)};
  for (Doc& object : scheduler.objects(gang)) {
    kube::at(object, {"metadata", "uid"}) = kube::key_of(object).name + "-uid";
    if (object["kind"].text() == "Pod") seen.pods.push_back(object);
    if (object["kind"].text() == "PodGroup") seen.group = object;
  }
  kube::at(seen.group, {"metadata", "creationTimestamp"}) = format_time(current_time());
  return seen;
}

Sighting answered(const SchedulerAnswer& given, const TestGang& gang) {
  Sighting seen = stored(find_scheduler(given.scheduler), gang);
  (given.scheduler == "coscheduling" ? seen.pods.back() : seen.group)
      .set("status", given.status_for("ns", "g", 7));
  return seen;
}

TEST(Schedulers, OnlyARefusalOfThisGangForWantOfRoomCounts) {
  for (const SchedulerAnswer& given : scheduler_answers()) {
    const TestGang gang = gang_of_seven(given.subgroups);
    const SchedulerReply answer = find_scheduler(given.scheduler).read(gang, answered(given, gang));
    EXPECT_EQ(answer.refused, given.discount.empty()) << given.name << ": " << answer.words;
    EXPECT_THAT(answer.words.empty() ? "said nothing" : answer.words, HasSubstr(given.discount))
        << given.name;
  }
}

TEST(Schedulers, NoRefusalCountsForAGangOfAnotherSize) {
  for (const SchedulerAnswer& given : scheduler_answers()) {
    TestGang gang = gang_of_seven(given.subgroups);
    const Sighting seen = answered(given, gang);
    gang.size = 8;
    EXPECT_FALSE(find_scheduler(given.scheduler).read(gang, seen).refused) << given.name;
  }
}

TEST(Schedulers, UnboundPodsAloneEarnNothing) {
  for (const SchedulerAdapter& scheduler : schedulers()) {
    Sighting seen = stored(scheduler, gang_of_seven());
    for (Doc& pod : seen.pods)
      pod.set("status",
              parse_yaml(condition_says("PodScheduled", "False", "Unschedulable", "6 Insufficient cpu"), "")
                  .at(0));
    EXPECT_FALSE(scheduler.read(gang_of_seven(), seen).refused) << scheduler.name;
    EXPECT_FALSE(scheduler.read(gang_of_seven(), {}).refused) << scheduler.name;
  }
}

TEST(Schedulers, AConditionAboutAnEarlierSpecIsStale) {
  Sighting seen = stored(native(), gang_of_seven());
  seen.group.set("status", parse_yaml("conditions: [{type: PodGroupScheduled, status: 'False', reason: "
                                      "Unschedulable, observedGeneration: 1}]",
                                      "")
                               .at(0));
  kube::at(seen.group, {"metadata", "generation"}) = 1;
  EXPECT_TRUE(native().read(gang_of_seven(), seen).refused);
  kube::at(seen.group, {"metadata", "generation"}) = 2;
  EXPECT_THAT(native().read(gang_of_seven(), seen).words, HasSubstr("stale"));
}

TEST(Schedulers, TheGatesRefusalMustListThePresentPods) {
  Sighting seen = stored(muster_gate(), gang_of_seven());
  Doc& status = seen.group.set(
      "status", parse_yaml(condition_says("Refused", "True", "DoesNotFit", "6 of 7 pods fit"), "").at(0));
  status.set("needed", 7);
  for (const Doc& pod : seen.pods) kube::at(status, {"pods"}).push(Doc::object({{"uid", kube::uid_of(pod)}}));
  EXPECT_TRUE(muster_gate().read(gang_of_seven(), seen).refused);
  kube::at(seen.pods[3], {"metadata", "uid"}) = "its successor";
  EXPECT_THAT(muster_gate().read(gang_of_seven(), seen).words, HasSubstr("other pods"));
}

// With labels alone KAI makes a group for each pod, and Volcano one with a minMember of 1.
TEST(Schedulers, MembersAreTiedToAGroupOfTheirFullSize) {
  for (const auto& [scheduler, annotation] :
       {std::pair(kai(), "pod-group-name"), {volcano(), "scheduling.k8s.io/group-name"}}) {
    const Sighting seen = stored(scheduler, gang_of_seven());
    EXPECT_EQ(seen.group["spec"]["minMember"].integer(), 7);
    ASSERT_EQ(seen.pods.size(), 7);
    for (const Doc& pod : seen.pods) {
      EXPECT_EQ(pod["metadata"]["annotations"][annotation].text(), "g");
      EXPECT_FALSE(pod["metadata"].has("ownerReferences"));
    }
  }
}

TEST(Schedulers, NoneAsksForMoreThanCpuAndMemoryOrLeavesThePriorityOut) {
  for (const SchedulerAdapter& scheduler : schedulers()) {
    const Doc last = scheduler.objects(gang_of_seven()).back();
    const Doc& spec = last["kind"].text() == "Job" ? last["spec"]["template"]["spec"] : last["spec"];
    EXPECT_EQ(to_json(spec["containers"].items().at(0)["resources"]),
              R"({"requests":{"cpu":"100m","memory":"128Mi"},"limits":{"cpu":"100m","memory":"128Mi"}})");
    EXPECT_EQ(spec["priorityClassName"].text(), "low") << scheduler.name;
  }
}

TEST(Schedulers, AreFoundByTheNamesThatPodsGiveThem) {
  for (const auto& [given, name] : {std::pair("KAI", "kai"),
                                    {"kai-scheduler", "kai"},
                                    {"runai-scheduler", "kai"},
                                    {"scheduler-plugins-scheduler", "coscheduling"},
                                    {"default-scheduler", "default"}})
    EXPECT_EQ(find_scheduler(given).name, name);
  EXPECT_THAT(refusal([] { find_scheduler("vulcano"); }), HasSubstr("did you mean 'volcano'"));
}

TEST(Members, OneThatAdmissionHasMadeEasierToPlaceIsToldApart) {
  TestGang gang = gang_of_seven();
  gang.nodes = {"n1", "n2"};
  const auto alteration = [&](const std::string& word, const std::string& by) {
    return alteration_of(parse_json(replaced(to_json(member_template(gang)), word, by), "a pod"), gang);
  };
  EXPECT_EQ(alteration("100m", "0.1"), "");
  EXPECT_EQ(alteration("128Mi", "1Gi"), "");
  EXPECT_EQ(alteration("100m", "50m"), "its request for cpu was lowered");
  EXPECT_THAT(alteration("affinity", "x"), HasSubstr("affinity"));
  EXPECT_THAT(alteration("n2", "n3"), HasSubstr("affinity"));
}

}  // namespace
}  // namespace muster::test
