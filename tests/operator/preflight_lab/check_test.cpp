// The whole path: a pod is admitted, its kubelet installs the probe, and Gloo tests the lab's links.

#include <fmt/core.h>

#include "formats/doc/write.h"
#include "model/groups/group_map.h"
#include "operator/preflight/checked_pod.h"
#include "support/nvsentinel/connector_double.h"
#include "webhook_lab.h"

namespace muster::test {
namespace {

using testing::AllOf;
using testing::Each;
using testing::Not;

class PreflightInLab : public WebhookLabTest {
 protected:
  void SetUp() override {
    WebhookLabTest::SetUp();
    if (IsSkipped() || HasFailure()) return;
    job_image = image("plain");
    // With every link capped, speeds do not depend on how busy the machine is.
    lab("kubernetes", {"cap", "all", "100mbit"});
  }

  void start_checking(Strings flags = {}) {
    flags.insert(flags.end(), {"--preflight-image", image("muster"), "--preflight-default", "max-bytes=1M",
                               "--preflight-default", "budget=3m"});
    start_webhook(flags);
  }

  static Strings suspects(const Doc& map) {
    Strings names;
    for (const Doc& finding : map["status"]["findings"].items()) names.push_back(finding["name"].text());
    return names;
  }

  void await_event(const std::string& subject, const std::string& reason) {
    EXPECT_TRUE(eventually([&] {
      return !client()
                  .list(kube::kEvents, {ns, "", "involvedObject.name=" + subject + ",reason=" + reason})
                  .empty();
    })) << reason;
  }
};

/// Drops what two nodes' pods send each other, for as long as it lives.
class BrokenPath {
 public:
  BrokenPath(int from, int to) : from_(from), to_(to) { change("add"); }
  ~BrokenPath() { change("delete"); }

 private:
  void change(const char* verb) const {
    lab("kubernetes", {"on", fmt::format("n{}", from_), "ip", "route", verb, "blackhole",
                       fmt::format("10.244.{}.0/25", to_)});
  }

  int from_;
  int to_;
};

TEST_F(PreflightInLab, WithTheChartAHealthyJobStartsAndAReplacedPodGetsAFreshMap) {
  const std::string tenant = make_namespace();
  kubectl({"label", "namespace", tenant, "muster.dev/preflight=enabled",
           "pod-security.kubernetes.io/enforce=restricted"});
  install_chart(
      {"preflight.enabled=true", "preflight.defaults.max-bytes=1M", "preflight.defaults.budget=3m"});
  const std::string own_namespace = std::exchange(ns, tenant);
  kubectl({"config", "set-context", "--current", "--namespace", ns});
  await_webhook(ns);
  EXPECT_FALSE(preflight::has_check(dry_run(pod_template("true"), own_namespace)));

  const std::string layout =
      "muster.dev/framework: megatron, muster.dev/tp: '2', muster.dev/ranks-per-pod: '2'";
  client().create(kube::kBatchJobs,
                  indexed_job("train", 3, pod_template("cat $MUSTER_GROUP_MAP; exec sleep 600", layout), 3));
  const Doc first = await_verdicts(ns, "train")[0];
  ASSERT_EQ(first["status"]["phase"].text(), "Passed") << to_pretty_json(first);
  EXPECT_GT(first["status"]["groupsTested"].integer(), 0);
  await_event("train", "PreflightPassed");

  const auto map_read_by = [&](const std::string& pod) {
    await_phase(pod, "Running");
    std::string log;
    eventually([&] { return (log = kubectl({"logs", pod, "-c", "main"})).ends_with('\n'); });
    return read_map(log, pod);
  };
  const GroupMap map = map_read_by(first["spec"]["members"].items().at(0)["name"].text());
  EXPECT_EQ(map.attempt, first["spec"]["attempt"].text());
  ASSERT_EQ(map.roster.members.size(), 3);
  for (int index = 0; index < 3; ++index) {
    const GangMember& member = map.roster.members[index];
    const Doc pod = await_phase(member.name, "Running");
    EXPECT_EQ(pod["metadata"]["labels"]["batch.kubernetes.io/job-completion-index"].text(),
              std::to_string(index));
    EXPECT_EQ(kube::uid_of(pod), member.uid);
    EXPECT_THAT(member.ranks, ElementsAre(2 * index, 2 * index + 1));
  }

  client().remove(kube::kPods, {ns, map.roster.members[1].name});
  const Doc second = await_verdicts(ns, "train", 2)[1];
  const GroupMap fresh = map_read_by(second["spec"]["members"].items().at(1)["name"].text());
  EXPECT_NE(fresh.attempt, map.attempt);
  EXPECT_EQ(fresh.attempt, second["spec"]["attempt"].text());
  EXPECT_NE(fresh.roster.members.at(1).uid, map.roster.members[1].uid);
  EXPECT_EQ(fresh.roster.members.at(2).uid, map.roster.members[2].uid);
  EXPECT_NE(fresh.roster.members.at(2).absent, "");
  EXPECT_FALSE(second["status"]["blocked"].boolean(true)) << to_pretty_json(second);
  EXPECT_THAT(kubectl({"logs", "-n", own_namespace, "deployment/muster"}), Not(HasSubstr("forbidden")));
  ns = own_namespace;
  kubectl({"config", "set-context", "--current", "--namespace", ns});
}

TEST_F(PreflightInLab, ACappedNodeStopsTheJobAndIsNamedButNotQuarantined) {
  const ConnectorDouble connector(folder.path("nvsentinel.sock"));
  start_checking({"--nvsentinel", folder.path("nvsentinel.sock"), "--taint-convicted"});
  lab("kubernetes", {"cap", "n3", "10mbit"});
  const std::string pairs = R"(muster.dev/framework: megatron, muster.dev/tp: '2')";
  client().create(kube::kBatchJobs, indexed_job("train", 6, pod_template("true", pairs)));

  const Doc map = await_verdicts(ns, "train")[0];
  ASSERT_THAT(suspects(map), ElementsAre("n3")) << to_pretty_json(map);
  EXPECT_EQ(map["status"]["phase"].text(), "Failed");
  EXPECT_TRUE(map["status"]["blocked"].boolean());
  EXPECT_THAT(map["status"]["findings"].items()[0]["groups"].items(), Not(IsEmpty()));
  const Doc job = await_object(kube::kBatchJobs, {ns, "train"},
                               [](const Doc& seen) { return kube::is_true(seen, "Failed"); });
  EXPECT_EQ(job["status"]["succeeded"].integer(), 0);
  await_event("train", "PreflightFailed");

  ASSERT_TRUE(eventually([&] { return !connector.events().empty(); }));
  // Fields 5 and 8, isFatal and recommendedAction, are absent while they are false and NONE.
  EXPECT_THAT(connector.events(), Each(AllOf(HasSubstr("13=n3"), HasSubstr("14="), Not(HasSubstr(" 5=")),
                                             Not(HasSubstr(" 8=")))));
  const Doc node = client().get(kube::kNodes, {"", "n3"});
  EXPECT_FALSE(node["spec"].has("taints") || node["spec"].has("unschedulable"));
}

TEST_F(PreflightInLab, GroupsThatAvoidABrokenPathPassWhereTheWholeGangFails) {
  start_checking();
  const BrokenPath broken(2, 3);
  const std::string pairs = R"(muster.dev/groups: '{kinds: [{name: pair, expression: "rank / 2"}]}')";
  create_pinned_gang("pairs", 4, pod_template("true", pairs));
  const Doc passed = await_verdicts(ns, "pairs")[0];
  EXPECT_EQ(passed["status"]["phase"].text(), "Passed") << to_pretty_json(passed);

  create_pinned_gang("whole", 4, pod_template("true", pairs + ", muster.dev/preflight-whole-gang: 'true'"));
  const Doc failed = await_verdicts(ns, "whole")[0];
  EXPECT_EQ(failed["status"]["phase"].text(), "Failed") << to_pretty_json(failed);
  for (int rank = 0; rank < 4; ++rank) {
    await_phase(fmt::format("pairs-{}", rank), "Succeeded");
    await_phase(fmt::format("whole-{}", rank), "Failed");
  }
}

TEST_F(PreflightInLab, GangsThatCannotBeTestedStartUnlessTheyAreWrongOrSaySo) {
  start_checking();
  const std::string wrong = "muster.dev/framework: megatron, muster.dev/tp: '3'";
  create_pinned_gang("wrong", 2, pod_template("true", wrong));
  create_pinned_gang("observed", 1, pod_template("true", wrong + ", muster.dev/preflight-mode: observe"));
  for (const std::string action : {"allow", "block"}) {
    Doc job = indexed_job(
        action, 2,
        pod_template(
            "true",
            "muster.dev/preflight-peer-timeout: 8s, muster.dev/preflight-on-could-not-test: " + action));
    kube::at(job, {"spec", "template", "spec", "nodeSelector"})
        .set("kubernetes.io/hostname", action == "allow" ? "n5" : "n6");
    client().create(kube::kBatchJobs, job);
  }

  const Doc refused = await_verdicts(ns, "wrong")[0];
  EXPECT_EQ(refused["status"]["phase"].text(), "Refused");
  EXPECT_THAT(refused["status"]["summary"].text(), HasSubstr(refused["spec"]["refused"].text()));
  EXPECT_EQ(await_phase("wrong-1", "Failed")["status"]["initContainerStatuses"]
                .items()
                .at(1)["state"]["terminated"]["exitCode"]
                .integer(),
            2);
  await_phase("observed-0", "Succeeded");
  // Each Job's second pod has no node to go to.
  for (const std::string action : {"allow", "block"}) {
    const Doc status = await_verdicts(ns, action)[0]["status"];
    EXPECT_EQ(status["phase"].text(), "CouldNotTest") << to_pretty_json(status);
    EXPECT_EQ(status["blocked"].boolean(), action == "block");
    ASSERT_THAT(status["untested"].items(), Not(IsEmpty()));
    EXPECT_THAT(status["untested"].items()[0]["name"].text(), testing::StartsWith(action + "-"));
  }
  await_object(kube::kBatchJobs, {ns, "allow"},
               [](const Doc& job) { return job["status"]["succeeded"].integer() > 0; });
}

}  // namespace
}  // namespace muster::test
