#include <fmt/core.h>

#include <filesystem>

#include "formats/doc/fields.h"
#include "formats/doc/write.h"
#include "operator/handoff/exporter.h"
#include "operator/handoff/marks.h"
#include "support/kube/lab.h"
#include "support/lab.h"
#include "support/nvsentinel/connector_double.h"

namespace muster::test {
namespace {

using testing::AllOf;
using testing::Not;

constexpr const char* kCategory = "communication/cpu-all-reduce";

Finding slow(const std::string& node, double confidence = 1) {
  return {.name = node, .reason = Reason::kSlow, .confidence = confidence, .message = node + " is slow"};
}

/// The verdicts are given, and all that follows from them is real: the operator enforces what the test's own
/// exporter enters.
class HandingOff : public KubeLabTest {
 protected:
  void TearDown() override {
    if (!ns.empty()) run({"kubectl", "label", "nodes", "--all", "muster.dev/convicted-"});
    KubeLabTest::TearDown();
  }

  /// Two of the six nodes may be held.
  void begin(Strings flags, const std::string& connector = "") {
    install_crds();
    flags.insert(flags.end(), {"--max-convicted", "34%"});
    start_operator(flags);
    manager_.emplace(client(), kube::ManagerSettings());
    exporter.emplace(*manager_, handoff::HandoffSettings{.percent = 34, .connector = {connector}});
    for (kube::Informer* informer : {&manager_->nodes(), &handoff::ledger_informer(*manager_)}) {
      informer->start();
      informer->wait_until_synced(1min);
    }
  }

  /// A Certification of n1 to n6 has ended with `findings`. It is of the group that this operator does not
  /// run.
  Doc finish_run(const std::string& name, const std::vector<Finding>& findings,
                 Scale scale = Scale::kDiagnose) {
    Doc certification = kube::new_object(kind, {ns, name});
    kube::at(certification, {"spec", "categories"})
        .push(Doc::object({{"domain", "communication"}, {"variant", "cpu-all-reduce"}}));
    certification = client().create(kind, certification);
    kube::at(certification, {"status", "categoryStatuses"}).push(Doc::object());
    muster::Run ended{.workflows = {{.spec = {.category = kCategory, .scale = scale}}},
                      .status = {.ended = current_time()}};
    Standing standing;
    std::vector<Node> nodes;
    for (const char* node : {"n1", "n2", "n3", "n4", "n5", "n6"}) {
      nodes.push_back({.name = node});
      (std::ranges::count(findings, node, &Finding::name) > 0 ? standing.failed : standing.passed)
          .push_back(node);
    }
    ended.cluster = Cluster(nodes);
    ended.workflows[0].spec.cohorts.emplace_back().domains.push_back({.nodes = standing.passed});
    // As after a crash, it is handed off twice.
    for (int i = 0; i < 2; ++i)
      (*exporter)(ended, {standing, {{standing, {.findings = findings}}}}, certification);
    return certification;
  }

  /// Read as NVSentinel's monitor does, and by other tools than wrote it.
  std::string list_of(const Doc& certification, const std::string& sort) {
    const std::string name =
        certification["status"]["categoryStatuses"].items()[0][sort + "NodesRef"]["name"].text();
    if (name.empty()) return "none";
    const char* key = sort == "failed" ? "failed-nodes.json.gz" : "succeeded-nodes.csv.gz";
    return run({"sh", "-c", "base64 -d | gunzip"},
               client().get(kube::kConfigMaps, {ns, name})["binaryData"][key].text())
        .output;
  }

  std::string marked() const {
    Strings nodes;
    for (const Doc& node : client().list(kube::kNodes)) {
      const handoff::Marks marks = handoff::marks_on(node);
      if (marks != handoff::Marks())
        nodes.push_back(fmt::format("{}:{}:{}", kube::key_of(node).name, marks.label.value_or(""),
                                    marks.taint.value_or("")));
    }
    return join(nodes, " ");
  }

  size_t holds() const { return handoff::read_ledger(client(), ns).size(); }

  const kube::Kind kind = crd::kind_of("Certification", crd::kNvcreGroup);

 private:
  std::optional<kube::Manager> manager_;

 protected:
  std::optional<handoff::Exporter> exporter;
};

TEST_F(HandingOff, ByDefaultOnlyListsGoOutAndTheCapCountsAcrossRuns) {
  begin({});
  Finding bystander = slow("n5");
  bystander.convicted = false;
  const Doc first = finish_run("first", {slow("n2"), bystander});
  EXPECT_EQ(list_of(first, "failed"),
            R"([{"name":"n2","reason":"ThresholdViolation","message":"n2 is slow"}])");
  EXPECT_EQ(list_of(first, "succeeded"), "n1,n3,n4,n6");

  // This run could not have shown that n2 is slow, so n2 keeps its place and is not listed as good.
  const Doc second = finish_run("second", {slow("n3", 0.9), slow("n4", 0.99)}, Scale::kFullScale);
  EXPECT_THAT(list_of(second, "failed"), AllOf(HasSubstr("n4"), Not(HasSubstr("n3"))));
  EXPECT_EQ(list_of(second, "succeeded"), "n1,n5,n6");
  ASSERT_EQ(second["status"]["warnings"].items().size(), 2);
  EXPECT_THAT(second["status"]["warnings"].items()[0].text(),
              HasSubstr("not the same test: n2; `muster retest n2`"));
  EXPECT_THAT(second["status"]["warnings"].items()[1].text(),
              AllOf(HasSubstr("at most 2 nodes"), testing::EndsWith("n3")));
  EXPECT_EQ(list_of(finish_run("third", {slow("n1")}, Scale::kFullScale), "failed"), "none");
  EXPECT_TRUE(eventually([&] { return contains(operator_metrics(), "\nmuster_convicted_nodes 2\n"); }));

  // Deleting a Certification gives its place back, and a diagnosis that passes takes the node off the old
  // list.
  client().remove(kind, {ns, "first"});
  EXPECT_THAT(list_of(finish_run("fourth", {slow("n2"), slow("n1")}), "succeeded"), HasSubstr("n4"));
  EXPECT_TRUE(eventually([&] { return list_of(second, "failed") == "[]"; }));
  client().remove(kind, {ns, "fourth"});
  kill_operator();
  start_operator();
  EXPECT_TRUE(eventually([&] { return holds() == 0; }));
  EXPECT_EQ(marked(), "");
}

TEST_F(HandingOff, MarksAndEventsFollowTheLedgerAndWaitForTheConnector) {
  const std::string socket = folder.path("sentinel.sock");
  const Strings flags = {"--label-convicted",       "--taint-convicted",           "--nvsentinel", socket,
                         "--nvsentinel-token-file", folder.write("token", "old\n")};
  begin(flags, socket);
  kubectl({"taint", "node", "n2", "example.com/other=kept:PreferNoSchedule"});
  const Doc first = finish_run("first", {slow("n2"), slow("n3", 0.99), slow("n4", 0.9)});
  EXPECT_TRUE(eventually([&] { return marked() == "n2:Slow:Slow n3:Slow:Slow"; })) << marked();

  const ConnectorDouble connector(socket, "new");
  EXPECT_TRUE(eventually([&] { return contains(operator_log(), "crossNodeServiceAccounts"); }));
  kill_operator();
  folder.write("token", "new\n");
  start_operator(flags);
  ASSERT_TRUE(eventually([&] { return connector.events().size() == 2; }));
  EXPECT_EQ(connector.events()[0],
            "1=1 2=muster 3=Node 4=MusterCommunicationCpuAllReduce 5=1 7=n2 is slow 8=5 9=Slow "
            "10={1=v1/Node 2=n2} 11={1=category 2=communication/cpu-all-reduce} 13=n2 16=1");
  EXPECT_TRUE(eventually(
      [&] { return contains(muster({"convictions"}).output, "tainted, sent to NVSentinel: n3 is slow"); }));

  // Taking the taint off by hand releases the node in every way, and so does the command.
  kubectl({"taint", "node", "n2", "muster.dev/convicted-"});
  ASSERT_TRUE(eventually([&] { return connector.events().size() == 3 && holds() == 1; }));
  EXPECT_THAT(connector.events()[2],
              AllOf(HasSubstr(" 6=1 "), HasSubstr(" 13=n2 "), Not(HasSubstr(" 5=1 "))));
  EXPECT_EQ(marked(), "n3:Slow:Slow");
  EXPECT_THAT(list_of(first, "failed"), Not(HasSubstr("n2")));
  EXPECT_THAT(to_json(client().get(kube::kNodes, {"", "n2"})["spec"]["taints"]),
              HasSubstr("example.com/other"));

  client().remove(kind, {ns, "first"});
  EXPECT_EQ(marked(), "n3:Slow:Slow");
  EXPECT_EQ(muster({"convictions", "--release", "n[3,5]"}).status, 2);
  EXPECT_EQ(muster({"convictions", "--release", "n3"}).status, 0);
  EXPECT_TRUE(eventually([&] { return holds() == 0; }));
  EXPECT_EQ(marked(), "");
  EXPECT_EQ(connector.events().size(), 4);
}

TEST_F(HandingOff, ARetestFailsANodeThatNoLongerMatchesTheTarget) {
  install_chart();
  kubectl({"label", "node", "n2", "n3", "example.com/pool=" + ns, "--overwrite"});
  const std::string file = folder.write(
      "cert.yaml",
      "{kind: Certification, spec: {target: {nodeSelector: {example.com/pool: " + ns +
          "}}, testScale: intra-node, maxBytes: 64K, categories: [{domain: communication, variant: "
          "cpu-all-reduce}]}}");
  const auto certify = [&](const std::string& name, Strings more) {
    more.insert(more.begin(), {"certify", file, "--backend", "kubernetes", "--name", name, "-o", "json"});
    return muster(more);
  };
  EXPECT_THAT(certify("first", {"--env", "MUSTER_PROBE_DRILL=crash:n2"}).named("findings"),
              ElementsAre(testing::StartsWith("n2 ")));
  kubectl({"label", "node", "n2", "example.com/pool-"});
  EXPECT_THAT(certify("again", {"--only-failed"}).named("findings"), ElementsAre("n2 NodeMissing"));
  kubectl({"label", "node", "n3", "example.com/pool-"});
}

TEST_F(HandingOff, ARetestRunsOnATaintedAndCordonedNodeAndReleasesItOnceItIsRepaired) {
  install_chart({"watchNamespace=" + ns, "handoff.taint=true"});
  for (const char* node : {"n1", "n3", "n4"}) lab("kubernetes", {"cap", node, "50mbit"});
  lab("kubernetes", {"cap", "n2", "15mbit"});
  const Ended slow =
      muster({"diagnose", "--backend", "kubernetes", "--name", "first", "--node-list", "n[1-4]", "--category",
              kCategory, "--set", "minBytes=1M", "--max-bytes", "1M", "-o", "json"});
  ASSERT_THAT(slow.named("findings"), ElementsAre("n2 Slow")) << slow.output << slow.errors;
  ASSERT_TRUE(eventually([&] { return marked() == "n2::Slow"; })) << marked();

  // The ledger is enough: neither that Certification nor this machine's copy of it is needed.
  kubectl({"delete", "certifications.muster.dev", "first"});
  env["MUSTER_STATE_DIR"] = folder.path("elsewhere");
  kubectl({"cordon", "n2"});
  const Ended stands = muster({"retest", "n2", "-o", "json"});
  EXPECT_EQ(stands.status, 1) << stands.output << stands.errors;
  EXPECT_THAT(stands.named("findings"), ElementsAre("n2 Slow"));
  EXPECT_EQ(marked(), "n2::Slow");

  lab("kubernetes", {"cap", "n2", "50mbit"});
  const Ended mended = muster({"retest", "n2"});
  kubectl({"uncordon", "n2"});
  EXPECT_EQ(mended.status, 0) << mended.output << mended.errors;
  EXPECT_TRUE(eventually([&] { return holds() == 0; }));
  EXPECT_EQ(marked(), "");
  EXPECT_EQ(muster({"retest", "n2"}).status, 2);
}

TEST_F(HandingOff, TheChartsOperatorTaintsANodeThatARealRunConvictsAndAWeakerOneDoesNotClearIt) {
  const TempDir sockets;
  const ConnectorDouble connector(sockets.path("nvsentinel.sock"));
  for (const std::string& path : {sockets.path(), sockets.path("nvsentinel.sock")})
    std::filesystem::permissions(path, std::filesystem::perms::all);
  install_chart({"nvcre.enabled=true", "watchNamespace=" + ns, "handoff.taint=true",
                 "handoff.nvsentinel.enabled=true", "handoff.nvsentinel.socketDirectory=" + sockets.path()});
  const auto certify_n2 = [&](const std::string& name, const std::string& threshold) {
    apply(fmt::format(R"(
apiVersion: nvcre.nvidia.com/v1alpha1
kind: Certification
metadata: {{name: {}}}
spec:
  target: {{nodeNames: [n2]}}
  testScale: intra-node
  maxBytes: 64K
  env: [{{name: HF_TOKEN, value: hunter2-hunter2}}]
  thresholds: {{algBandwidthGBps: {}}}
  categories: [{{domain: communication, variant: cpu-all-reduce}}])",
                      name, threshold));
    return await_object(kind, {ns, name}, [](const Doc& run) { return run["status"].has("result"); });
  };

  const Doc failed = certify_n2("strict", "value > 1e9");
  ASSERT_TRUE(kube::is_true(failed, "Failed")) << to_json(failed["status"]);
  EXPECT_EQ(failed["status"]["categoryStatuses"].items()[0]["status"].text(), "Failed");
  EXPECT_THAT(list_of(failed, "failed"), HasSubstr(R"([{"name":"n2","reason":"ThresholdViolation")"));
  EXPECT_TRUE(eventually([&] {
    return marked() == "n2::ValidationFailed" && connector.events().size() == 1;
  })) << marked();

  const Doc pod = client().list(kube::kPods, {ns, "app.kubernetes.io/component=operator"}).at(0);
  std::string metrics;
  EXPECT_TRUE(eventually([&] {
    metrics = http_get("http://" + pod["status"]["podIP"].text() + ":8080", "/metrics");
    return contains(metrics, R"(name="strict",namespace=")" + ns + R"(",phase="Failed"} 1)") &&
           contains(metrics, R"(node="n2",reason="ValidationFailed"} 1)");
  })) << metrics;
  EXPECT_THAT(metrics, HasSubstr(R"(metric="algBandwidthGBps")"));
  const Ended checked = run({"promtool", "check", "metrics"}, metrics);
  EXPECT_EQ(checked.status, 0) << checked.output << checked.errors;

  // A weaker threshold clears nothing.
  const Doc passed = certify_n2("lenient", "value > 0");
  ASSERT_TRUE(kube::is_true(passed, "Succeeded")) << to_json(passed["status"]);
  EXPECT_EQ(list_of(passed, "succeeded"), "none");
  EXPECT_EQ(marked(), "n2::ValidationFailed");

  EXPECT_THAT(to_json(to_doc(handoff::read_ledger(client(), ns))), Not(HasSubstr("hunter2")));

  // A hold of release cb78513 has no test. A retest finds it in the Certification.
  const auto forget_test = [&] {
    handoff::change_ledger(client(), ns, [](handoff::Holds& all) { all.at(0).convictions.clear(); });
  };
  forget_test();
  const Ended stands = muster({"retest", "n2", "-o", "json"});
  EXPECT_THAT(stands.named("findings"), ElementsAre("n2 ValidationFailed")) << stands.errors;
  // Without it, any run that could have shown such a fault clears it.
  forget_test();
  EXPECT_EQ(list_of(certify_n2("again", "value > 0"), "succeeded"), "n2");
  EXPECT_TRUE(eventually([&] { return holds() == 0; }));
  EXPECT_EQ(marked(), "");
  EXPECT_EQ(list_of(failed, "failed"), "[]");
  EXPECT_EQ(connector.events().size(), 2);
  EXPECT_THAT(kubectl({"logs", kube::key_of(pod).name}), Not(HasSubstr("forbidden")));
}

}  // namespace
}  // namespace muster::test
