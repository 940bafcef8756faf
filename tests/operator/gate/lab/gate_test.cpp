#include <set>

#include "gate_lab.h"
#include "operator/handoff/ledger.h"

namespace muster::test {
namespace {

using testing::Each;

size_t count_nodes(const Strings& whereabouts) {
  std::set<std::string> nodes(whereabouts.begin(), whereabouts.end());
  for (const char* elsewhere : {"gated", "released"}) nodes.erase(elsewhere);
  return nodes.size();
}

TEST_F(GateLabTest, TwoGangsWithRoomForOneTakeTurns) {
  start_operator();
  const GangOfPods first{.name = "first", .size = 4, .port = 29500};
  const GangOfPods second{.name = "second", .size = 4, .port = 29500};
  // In this order kube-scheduler alone would give each three of the six nodes, for ever.
  for (int index = 0; index < 3; ++index) {
    create(first.pod(index));
    create(second.pod(index));
  }
  await_reason("second", "MembersMissing");
  EXPECT_THAT(whereabouts("first"), ElementsAre("gated", "gated", "gated"));
  create(first.pod(3));
  create(second.pod(3));

  await_reason("first", "Bound");
  const Doc refused = await_reason("second", "DoesNotFit");
  EXPECT_EQ(count_nodes(whereabouts("first")), 4);
  EXPECT_THAT(whereabouts("second"), Each("gated"));
  EXPECT_TRUE(kube::is_true(refused, "Refused"));
  EXPECT_EQ(refused["status"]["fit"], Doc(2));
  EXPECT_EQ(refused["status"]["needed"], Doc(4));
  EXPECT_EQ(refused["status"]["pods"].items().at(0)["uid"].text(),
            kube::uid_of(client().get(kube::kPods, {ns, "second-0"})));
  EXPECT_THAT(await_event("second", "DoesNotFit"),
              HasSubstr("2 of 4 pods fit: the cluster has 2 free nodes; 4 are needed"));

  // A lost member's replacement needs no more than its own room.
  client().remove(kube::kPods, {ns, "first-1"});
  create(first.pod(4));
  await_object(kube::kPods, {ns, "first-4"}, [](const Doc& pod) { return pod["spec"].has("nodeName"); });
  EXPECT_THAT(whereabouts("second"), Each("gated"));

  // A gang whose pods go before the operator has seen them bound is withdrawn, and kept for a while.
  await_reason("first", "Bound");
  delete_pods("first");
  EXPECT_FALSE(kube::is_true(await_reason("second", "Bound"), "Refused"));
  EXPECT_TRUE(eventually([&] { return !client().find(gangs, {ns, "first"}); }));
}

TEST_F(GateLabTest, ANodeInTheLedgerIsAvoidedThoughItBearsNoMark) {
  // Marking is switched off, so only its listing keeps a hold in the ledger.
  Doc source = kube::new_object(crd::kind_of("Certification", crd::kNvcreGroup), {ns, "source"});
  kube::at(source, {"spec", "categories"}).push(Doc::object({{"domain", "compute"}, {"variant", "gemm"}}));
  source = client().create(crd::kind_of("Certification", crd::kNvcreGroup), source);
  handoff::change_ledger(client(), ns, [&](handoff::Holds& holds) {
    holds.push_back(
        {.node = "n1",
         .category = "compute/gemm",
         .listings = {{ns, "list", source["apiVersion"].text(), "source", kube::uid_of(source)}}});
  });
  start_operator();
  create(GangOfPods{.name = "all", .size = 6, .port = 29500});
  EXPECT_EQ(await_reason("all", "DoesNotFit")["status"]["fit"], Doc(5));
  EXPECT_THAT(await_event("all", "DoesNotFit"), HasSubstr("convicted by muster"));
  const Ended placed = muster({"place", "--nodes", "6"});
  EXPECT_EQ(placed.status, 1);
  EXPECT_THAT(placed.errors, HasSubstr("avoiding n1"));

  EXPECT_EQ(muster({"convictions", "--release", "n1"}).status, 0);
  await_reason("all", "Bound");
}

TEST_F(GateLabTest, AnOperatorThatDiesMidReleaseLeavesNoHalfGang) {
  // No scheduler takes them, so that they cost the nodes nothing and stay as the operator left them.
  const auto gang_named = [](int round) {
    return GangOfPods{.name = "g" + std::to_string(round), .size = 100, .scheduler = "nobody"};
  };
  const Strings patient = {"--gang-bind-timeout", "1h"};
  bool cut_short = false;
  for (int round = 0; round < 5 && !cut_short; ++round) {
    const GangOfPods gang = gang_named(round);
    if (round > 0) kill_operator();
    create(gang);
    start_operator(patient);
    for (const Time end = current_time() + 2min;
         client().get(kube::kPods, {ns, gang.name + "-0"})["spec"].has("schedulingGates");)
      ASSERT_LT(current_time(), end);
    kill_operator();
    cut_short = contains(whereabouts(gang.name), "gated");
    const Doc reserved = client().get(gangs, {ns, gang.name});

    start_operator(patient);
    await_object(gangs, {ns, gang.name}, [](const Doc& seen) { return seen["status"].has("releasedAt"); });
    std::map<std::string, Doc> sent_to;
    for (const Doc& pod : client().list(kube::kPods, {ns, "muster.dev/gang=" + gang.name}))
      sent_to[kube::uid_of(pod)] = pod["spec"]["nodeSelector"]["kubernetes.io/hostname"];
    EXPECT_EQ(whereabouts(gang.name), Strings(gang.size, "released"));
    ASSERT_EQ(reserved["status"]["pods"].items().size(), gang.size);
    for (const Doc& seat : reserved["status"]["pods"].items())
      EXPECT_EQ(sent_to[seat["uid"].text()], seat["node"]);
  }
  // tests/operator/gate covers the same state without a race, should the kill always come too late.
  RecordProperty("killedMidRelease", cut_short ? "yes" : "no");
}

TEST_F(GateLabTest, AGangOfWhichThePolicyRefusesOnePodIsWithdrawn) {
  const std::string policy = R"(
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: frozen}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [pods]}]}
  validations: [{expression: "object.metadata.name != 'frozen-1'", message: it is frozen}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: frozen}
spec: {policyName: frozen, validationActions: [Deny]}
)";
  apply(policy);
  create(GangOfPods{.name = "frozen", .size = 3, .scheduler = "nobody"});
  ASSERT_TRUE(eventually([&] {
    return contains(run({"kubectl", "label", "--dry-run=server", "pod", "frozen-1", "a=b"}).errors,
                    "it is frozen");
  }));
  start_operator();
  EXPECT_THAT(await_event("frozen", "CouldNotRelease"),
              AllOf(HasSubstr("frozen-1 could not be released"), HasSubstr("it is frozen")));
  EXPECT_TRUE(eventually([&] { return whereabouts("frozen").empty(); }));
  kubectl({"delete", "-f", "-"}, policy);
}

TEST_F(GateLabTest, AGangThatCannotAllBindIsWithdrawn) {
  start_operator({"--gang-bind-timeout", "5s"});
  GangOfPods gang{.name = "stuck", .size = 3, .port = 29501};
  create(gang.pod(0));
  create(gang.pod(1));
  gang.scheduler = "nobody";
  create(gang.pod(2));
  const Doc withdrawn = await_reason("stuck", "CouldNotBind");
  const std::string node = withdrawn["status"]["pods"].items().at(2)["node"].text();
  EXPECT_THAT(kube::find_condition(withdrawn, "Placed")["message"].text(), HasSubstr("stuck-2 on " + node));
  EXPECT_TRUE(eventually([&] { return whereabouts("stuck").empty(); }));

  // Its next pods keep off the node.
  kill_operator();
  start_operator();
  gang.scheduler = "default-scheduler";
  create(gang);
  await_reason("stuck", "Bound");
  EXPECT_FALSE(contains(whereabouts("stuck"), node));

  create(GangOfPods{.name = "typo", .annotations = {{"topology-name", "none"}}});
  const Doc invalid = await_reason("typo", "Invalid");
  EXPECT_FALSE(kube::is_true(invalid, "Refused"));
  EXPECT_THAT(await_event("typo", "Invalid"), HasSubstr("there is no ClusterTopology 'none'"));
}

}  // namespace
}  // namespace muster::test
