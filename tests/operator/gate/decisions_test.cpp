#include "operator/gate/decisions.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "formats/doc/parse.h"
#include "operator/gate/live_cluster.h"

namespace muster::gate {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

/// A gang of three that requires one rack, on racks of two and three nodes.
class Decisions : public testing::Test {
 protected:
  static Doc pod(const std::string& name, const std::string& owner = "job") {
    return parse_yaml(fmt::format(R"(
metadata:
  name: {0}
  uid: uid-{0}
  ownerReferences: [{{controller: true, uid: {1}}}]
  annotations: {{muster.dev/gang-size: "3", muster.dev/topology-name: dc, muster.dev/pack-required: rack}}
spec:
  schedulingGates: [{{name: muster.dev/placement}}]
  containers: [{{resources: {{requests: {{cpu: 1}}}}}}]
)",
                                  name, owner),
                      "pod")[0];
  }

  /// One of four, of which each two neighbours require one rack.
  static Doc ranked_pod(const std::string& name, int rank) {
    Doc made = pod(name);
    kube::at(made, {"metadata"})
        .set("annotations", parse_yaml(fmt::format(R"(
muster.dev/gang-size: "4"
muster.dev/topology-name: dc
muster.dev/pack-groups: tp=rack
muster.dev/framework: megatron
muster.dev/tp: "2"
muster.dev/node-rank: "{}"
)",
                                                   rank),
                                       "annotations")[0]);
    return made;
  }
  void run_pairs() {
    pods = {ranked_pod("a", 0), ranked_pod("b", 1), ranked_pod("c", 2), ranked_pod("d", 3)};
    racks = {"x", "x", "y", "y"};
    run_gang();
  }

  void lift_gate(size_t index) { pods[index].find("spec")->erase("schedulingGates"); }
  void bind(size_t index) {
    lift_gate(index);
    pods[index].find("spec")->set("nodeName", gang().node_of(pods[index]));
  }
  void end(size_t index, const char* phase) { kube::at(pods[index], {"status"}).set("phase", phase); }
  void run_gang() {
    step(admit);
    for (size_t index = 0; index < pods.size(); ++index) bind(index);
    ASSERT_EQ(step(follow_release), "Placed Bound");
  }

  /// As a new operator would find it.
  GangResource gang() const { return {stored, pods}; }

  /// Returns the phase and the reason.
  std::string step(void (*decide)(GangResource&, const GateInputs&)) {
    std::vector<Node> nodes;
    for (const std::string& rack : racks)
      nodes.push_back({.name = fmt::format("n{}", nodes.size() + 1),
                       .labels = {{"rack", rack}},
                       .allocatable = {{"cpu", "1"}}});
    for (Node& node : nodes) {
      if (node.name != unlabelled) node.labels[kHostnameLabel] = node.name;
    }
    placement::ClusterState site{Cluster(nodes)};
    GangResource seen = gang();
    for (const Doc& member : pods) site.occupy(member, seen.node_of(member));
    const std::vector<placement::Topology> topologies = {{"dc", {{"rack", "rack"}}}};
    decide(seen, {now, 2min, [&] { return std::cref(site); }, [&] { return std::cref(topologies); }});
    stored = seen.object();
    return stored["status"]["phase"].text() + " " + kube::find_condition(stored, "Placed")["reason"].text();
  }

  Strings latest() const {
    Strings seats;
    const GangResource seen = gang();
    for (const PodPlacement& seat : seen.seats()) {
      if (seat.latest) seats.push_back(seat.name + " " + seat.node);
    }
    return seats;
  }
  std::string message() const { return kube::find_condition(stored, "Placed")["message"].text(); }

  Doc stored = kube::new_object({}, {"team", "g"});
  std::vector<Doc> pods = {pod("a"), pod("b"), pod("c")};
  Strings racks = {"x", "x", "y", "y", "y"};
  std::string unlabelled;
  Time now = Time(1'000'000h);
};

TEST_F(Decisions, AReleaseThatWasCutShortGoesOnToTheSameNodes) {
  ASSERT_EQ(step(admit), "Releasing Reserved");
  lift_gate(0);
  // However long the operator was away, and whatever has come free.
  now += 1h;
  racks = {"y", "y", "y", "y", "y"};
  EXPECT_EQ(step(follow_release), "Releasing Reserved");
  EXPECT_THAT(latest(), ElementsAre("a n3", "b n4", "c n5"));
}

TEST_F(Decisions, AReleaseThatWasCutShortIsWithdrawnIfItWouldNowBreakAConstraint) {
  step(admit);
  bind(0);
  racks.back() = "z";
  EXPECT_EQ(step(follow_release), "Withdrawn ClusterChanged");
  EXPECT_THAT(message(), HasSubstr("it spans 2 racks"));
  EXPECT_EQ(latest().size(), 3);
}

TEST_F(Decisions, AReleaseThatNeverBeganIsDecidedAfresh) {
  step(admit);
  racks = {"x", "x", "x", "y", "y"};
  EXPECT_EQ(step(follow_release), "Waiting Interrupted");
  step(admit);
  EXPECT_THAT(latest(), ElementsAre("a n1", "b n2", "c n3"));
}

TEST_F(Decisions, APodOfTheSameNameDoesNotInheritASeat) {
  step(admit);
  bind(0);
  kube::at(pods[2], {"metadata"}).set("uid", "another");
  EXPECT_EQ(step(follow_release), "Withdrawn MemberLost");
}

TEST_F(Decisions, AReplacementJoinsTheRunningPodsOrWaits) {
  run_gang();
  end(1, "Failed");
  pods.push_back(pod("d"));
  racks[3] = "x";
  EXPECT_EQ(step(admit), "Refused DoesNotFit");
  EXPECT_EQ(stored["status"]["fit"], Doc(2));
  EXPECT_EQ(stored["status"]["needed"], Doc(3));
  racks[3] = "y";
  step(admit);
  EXPECT_THAT(latest(), ElementsAre("d n4"));
}

TEST_F(Decisions, AReplacementJoinsItsOwnGroupThoughAnEarlierRankHasFinished) {
  run_pairs();
  const std::string node = gang().node_of(pods[2]);
  end(0, "Succeeded");
  end(2, "Failed");
  pods.push_back(ranked_pod("e", 2));
  EXPECT_EQ(step(admit), "Releasing Reserved") << message();
  EXPECT_THAT(latest(), ElementsAre("e " + node));

  // Nor does a pod that goes meanwhile make the others seem misplaced.
  lift_gate(4);
  pods.erase(pods.begin());
  EXPECT_EQ(step(follow_release), "Releasing Reserved") << message();
}

TEST_F(Decisions, AReleaseIsWithdrawnIfNoLabelLeadsToANodeAnyMore) {
  step(admit);
  bind(0);
  unlabelled = "n5";
  EXPECT_EQ(step(follow_release), "Withdrawn ClusterChanged");
  EXPECT_THAT(message(), HasSubstr("n5 has lost its label kubernetes.io/hostname"));
}

TEST_F(Decisions, APodWhoseFellowsJobSetHoldsBackIsInvalid) {
  pods.resize(1);
  kube::at(pods[0], {"metadata", "annotations"}).set("alpha.jobset.sigs.k8s.io/exclusive-topology", "rack");
  EXPECT_EQ(step(admit), "Invalid Invalid");
}

TEST_F(Decisions, TheFinishedPodsOfAnEarlierWorkloadAreNoMembers) {
  run_gang();
  for (size_t index = 0; index < 3; ++index) end(index, "Succeeded");
  pods.push_back(pod("d", "next-job"));
  EXPECT_EQ(step(admit), "Waiting MembersMissing");
  pods.back() = pod("d");
  EXPECT_EQ(step(admit), "Releasing Reserved");
}

TEST_F(Decisions, PodsBeyondTheSizeDoNotHoldTheGangUp) {
  pods.push_back(pod("d"));
  step(admit);
  EXPECT_THAT(latest(), ElementsAre("a n3", "b n4", "c n5"));
}

TEST_F(Decisions, OnlyALackOfRoomIsARefusal) {
  racks.pop_back();
  EXPECT_EQ(step(admit), "Refused DoesNotFit");
  kube::at(pods[1], {"spec", "schedulingGates"}).push(Doc::object({{"name", "quota"}}));
  EXPECT_EQ(step(admit), "Waiting OtherGates");
  EXPECT_FALSE(kube::is_true(stored, "Refused"));
  kube::at(pods[0], {"metadata", "annotations"}).set("muster.dev/gang-size", "4");
  EXPECT_EQ(step(admit), "Invalid Invalid");
  EXPECT_THAT(message(), HasSubstr("they have '3', '4'"));
}

TEST(LiveCluster, MakesUpNoHostnameLabelToPinAPodBy) {
  const Cluster cluster = cluster_of(parse_yaml(
      "metadata: {name: a}\n---\nmetadata: {name: b, labels: {kubernetes.io/hostname: h}}", "nodes"));
  EXPECT_EQ(cluster.find("a")->label(kHostnameLabel), nullptr);
  EXPECT_EQ(cluster.find("b")->labels.at(kHostnameLabel), "h");
}

}  // namespace
}  // namespace muster::gate
