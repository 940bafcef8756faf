

#include "support/kube/lab.h"

namespace muster::test {
namespace {

using testing::Not;

class Rights : public KubeLabTest {
 protected:
  void TearDown() override {
    if (!ns.empty()) run({"helm", "uninstall", "muster", "--ignore-not-found"});
    KubeLabTest::TearDown();
  }

  Ended as_operator(Strings words) {
    words.insert(words.begin(), {"kubectl", "--as=system:serviceaccount:" + ns + ":muster"});
    return run(words);
  }

  /// n2 crashes, and so is convicted.
  Ended certify_in(const std::string& where, Strings more = {}) {
    more.insert(more.end(), {"--backend", "kubernetes", "-n", where, "--name", "first", "--node-list",
                             "n[2-3]", "--category", "communication/cpu-all-reduce", "--test-scale",
                             "intra-node", "--max-bytes", "64K", "--env", "MUSTER_PROBE_DRILL=crash:n2"});
    return certify(more);
  }

  std::string convicted_nodes() {
    return kubectl(
        {"get", "convictions", "-l", "muster.dev/ledger=" + ns, "-o", "jsonpath={.items[*].spec.node}"});
  }
};

TEST_F(Rights, ByDefaultTheOperatorCanChangeNothingInKubeSystemAndALabelGivesItANamespace) {
  const std::string tenant = make_namespace();
  install_chart({"preflight.enabled=true", "placement.webhook=true"});
  size_t asked = 0;
  const std::string kinds =
      kubectl({"api-resources", "--namespaced", "-o", "name"}) + "pods/status pods/exec pods/eviction";
  const std::string rules =
      as_operator({"auth", "can-i", "--list", "-n", "kube-system", "--no-headers"}).output;
  for (const std::string_view rule : split(rules, '\n')) {
    if (rule.empty() || std::ranges::count(split_words(kinds), split_words(rule)[0]) == 0) continue;
    ++asked;
    EXPECT_THAT(std::string(rule), testing::ContainsRegex(R"(\[((get|list|watch) ?)+\]$)"));
  }
  EXPECT_GT(asked, 3);
  for (const auto& [verb, kind] : {std::pair("create", "jobs.batch"),
                                   {"create", "secrets"},
                                   {"delete", "pods"},
                                   {"patch", "pods"},
                                   {"update", "configmaps"},
                                   {"get", "secrets"},
                                   {"delete", "namespaces"},
                                   {"create", "rolebindings"}})
    EXPECT_EQ(as_operator({"auth", "can-i", verb, kind, "-n", "kube-system"}).output, "no\n")
        << verb << " " << kind;

  const auto trial = [&] {
    return run({"kubectl", "create", "--dry-run=server", "-n", tenant, "-f",
                source_path("examples/local.yaml")})
        .errors;
  };
  EXPECT_TRUE(eventually([&] {
    return contains(trial(), "kubectl label namespace " + tenant + " muster.dev/runs=enabled");
  })) << trial();
  kubectl({"label", "namespace", tenant, "muster.dev/runs=enabled"});
  EXPECT_THAT(muster({"setup", "install"}).output, testing::ContainsRegex("namespaces .*" + tenant));

  // Its user holds that role and no other.
  kubectl({"create", "rolebinding", "certifier", "-n", tenant, "--clusterrole=muster-certifier",
           "--user=certifier"});
  const Ended ended = certify_in(tenant, {"--as", "certifier"});
  EXPECT_THAT(ended.named("findings"), ElementsAre(testing::StartsWith("n2 ")))
      << ended.output << ended.errors;
  const Ended report = muster({"report", "first", "--backend", "kubernetes", "-n", tenant, "--as",
                               "certifier", "--copy-logs", folder.path("logs"), "-o", "json"});
  EXPECT_EQ(report.status, 1) << report.errors;
  EXPECT_THAT(logs_of(report), HasSubstr("# muster start"));
  EXPECT_TRUE(eventually([&] { return convicted_nodes() == "n2"; }));
  EXPECT_THAT(
      kubectl({"get", "events", "-n", "default", "--field-selector=involvedObject.name=n2,reason=Convicted"}),
      HasSubstr("cpu-all-reduce"));

  // Only one who may read the key can tell that the journal was touched.
  const Doc journal = client().list(kube::kConfigMaps, {tenant, "muster.dev/run"}).at(0);
  client().modify(kube::kConfigMaps, kube::key_of(journal), [](Doc& map) {
    kube::at(map, {"data", map["data"].members().at(0).key}) = "other";
  });
  EXPECT_THAT(muster({"report", "first", "--backend", "kubernetes", "-n", tenant}).errors,
              HasSubstr("does not bear this operator's seal"));
  EXPECT_EQ(muster({"convictions", "--release", "n2"}).status, 0);
  EXPECT_TRUE(eventually([&] { return convicted_nodes().empty(); }));
}

TEST_F(Rights, TheGangCheckCanDeleteOnlyWhatItMadeAndMetricsCanAskForAToken) {
  const std::string other = make_namespace();
  kubectl({"create", "secret", "generic", "scrape", "--from-literal=token=open sesame"});
  install_chart(
      {"conformance.enabled=true", "privilegedNamespaces={" + ns + "}", "metrics.tokenSecret=scrape"});
  const auto refusal = [&](Strings words) {
    words.emplace_back("--dry-run=server");
    return as_operator(words).errors;
  };
  const std::string words = "only what a gang check makes";
  EXPECT_TRUE(eventually([&] {
    return contains(refusal({"delete", "namespace", other}), words);
  })) << refusal({"delete", "namespace", other});
  EXPECT_THAT(refusal({"create", "namespace", "muster-gang-unlabelled"}), HasSubstr(words));
  EXPECT_THAT(refusal({"run", "x", "--image=x", "-n", other}), HasSubstr(words));
  EXPECT_THAT(refusal({"create", "priorityclass", "mine", "--value=1"}), HasSubstr(words));
  const std::string file =
      folder.write("gang.yaml", std::string("{kind: Certification, spec: {image: '") + kBusybox +
                                    "', gangScheduler: {schedulerName: default-scheduler}, categories: "
                                    "[{domain: scheduling, variant: gang, options: {window: 3s}}]}}");
  const Ended checked = certify({file, "--backend", "kubernetes"});
  EXPECT_EQ(checked.status, 1) << "kube-scheduler has no gangs\n" << checked.output << checked.errors;
  EXPECT_THAT(checked.output, Not(HasSubstr(words)));

  const std::string address = client()
                                  .list(kube::kPods, {ns, "app.kubernetes.io/component=operator"})
                                  .at(0)["status"]["podIP"]
                                  .text();
  const auto scrape = [&](const std::string& token) {
    return run({"curl", "--silent", "--header", "Authorization: Bearer " + token,
                "http://" + address + ":8080/metrics"})
        .output;
  };
  EXPECT_EQ(scrape("open"), "a bearer token is needed\n");
  EXPECT_THAT(scrape("open sesame"), HasSubstr("muster_leader"));
}

// The archive is the chart of release cb78513, whose operator had rights everywhere.
TEST_F(Rights, AnUpgradeFromTheFirstChartKeepsResultsAndConvictionsAndNarrowsTheRights) {
  const std::string tenant = make_namespace();
  install_crds();
  const Ended old =
      run({"helm", "install", "muster", source_path("tests/operator/lab/chart-cb78513.tgz"), "--wait",
           "--take-ownership", "--set=crds.install=false,handoff.taint=true,image=" + image("muster")});
  ASSERT_EQ(old.status, 0) << old.errors;
  const Ended before = certify_in(tenant);
  ASSERT_EQ(before.status, 1) << before.output << before.errors;
  EXPECT_EQ(as_operator({"auth", "can-i", "delete", "pods", "-n", "kube-system"}).status, 0);

  const Ended upgraded = muster({"setup", "install", "--set", "namespaces={" + tenant + "}"});
  ASSERT_EQ(upgraded.status, 0) << upgraded.output << upgraded.errors;
  EXPECT_EQ(as_operator({"auth", "can-i", "delete", "pods", "-n", "kube-system"}).status, 1);
  EXPECT_EQ(
      muster({"report", "first", "--backend", "kubernetes", "-n", tenant, "-o", "json"}).json()["findings"],
      before.json()["findings"]);
  EXPECT_TRUE(eventually([&] { return convicted_nodes() == "n2"; }));
  const auto taints = [&] { return kubectl({"get", "node", "n2", "-o", "jsonpath={.spec.taints[*].key}"}); };
  EXPECT_EQ(taints(), "muster.dev/convicted");

  // With the operator gone, its ledger is still found, and a release takes the taint off.
  ASSERT_EQ(muster({"setup", "uninstall"}).status, 0);
  env["MUSTER_STATE_DIR"] = folder.path("elsewhere");
  EXPECT_THAT(muster({"convictions"}).output, HasSubstr("n2: "));
  EXPECT_EQ(muster({"convictions", "--release", "n2"}).status, 0);
  EXPECT_EQ(taints(), "");
  kubectl({"delete", "convictions", "-l", "muster.dev/ledger=" + ns});
}

}  // namespace
}  // namespace muster::test
