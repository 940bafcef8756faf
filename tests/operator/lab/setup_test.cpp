#include <fmt/core.h>

#include "formats/doc/parse.h"
#include "formats/doc/write.h"
#include "model/manifest/certification.h"
#include "operator/crd/openapi.h"
#include "support/kube/lab.h"

namespace muster::test {
namespace {

using testing::Not;

std::string manifest(const std::string& kind, const std::string& spec,
                     const std::string& group = "muster.dev") {
  return fmt::format("apiVersion: {}/v1alpha1\nkind: {}\nmetadata: {{name: trial}}\nspec: {{{}}}\n", group,
                     kind, spec);
}

class Shipping : public KubeLabTest {
 protected:
  void TearDown() override {
    if (!ns.empty()) run({"helm", "uninstall", "muster", "--ignore-not-found"});
    KubeLabTest::TearDown();
  }

  bool operator_may(const std::string& verb, const std::string& resource, const std::string& where) {
    return run({"kubectl", "auth", "can-i", verb, resource, "-n", where,
                "--as=system:serviceaccount:" + ns + ":muster"})
               .status == 0;
  }
};

TEST_F(Shipping, TheServerAndTheCommandLineRefuseTheSameManifests) {
  install_crds();
  const std::string categories = "categories: [{domain: communication, variant: cpu-all-reduce}]";
  const std::string exec = "numNodes: 1, framework: {exec: {command: [ls]}}";
  const std::vector<std::array<std::string, 3>> faults = {
      {"Certification", "categories: []", "categories"},
      {"Certification", categories + ", nodesPerJbo: 2", "nodesPerJbo"},
      {"Certification", categories + ", nodesPerJob: 0", "nodesPerJob"},
      {"Certification", categories + ", testScale: huge", "testScale"},
      {"Certification", categories + ", timeoutPerJob: soon", "timeoutPerJob"},
      {"Certification", categories + ", maxBytes: lots", "maxBytes"},
      {"Certification", categories + ", image: ' '", "image"},
      {"Certification", categories + ", env: [{name: 1x}]", "name"},
      {"Certification", categories + ", thresholds: {busBandwidth: value > 1}", "unknown key"},
      {"Certification", categories + ", target: {matchExpressions: [{key: a, operator: In}]}", "values"},
      {"WorkloadRun", "numNodes: 1, framework: {}", "exactly one of torch, mpi, exec"},
      {"WorkloadRun", "numNodes: 1, framework: {torch: {script: a, module: b}}",
       "exactly one of script, module"},
      {"WorkloadRun", exec + ", orchestration: {placement: Unpinned, testScale: intra-node}", "Unpinned"},
  };
  for (const auto& [kind, spec, cause] : faults) {
    const std::string text = manifest(kind, spec);
    const Ended local = muster({"render", "-"}, text);
    EXPECT_EQ(local.status, 2) << spec;
    EXPECT_THAT(local.errors, HasSubstr(cause));
    EXPECT_THAT(run({"kubectl", "create", "--dry-run=server", "-f", "-"}, text).errors, HasSubstr(cause))
        << spec;
  }

  for (const char* example :
       {"acceptance-gb200", "acceptance-h100", "local", "workload-exec", "workload-torch"})
    kubectl({"create", "--dry-run=server", "-f", source_path(fmt::format("examples/{}.yaml", example))});
  const Doc loose =
      parse_yaml(manifest("Certification", categories + ", maxBytes: 4096, env: [{name: A, value: 007}]"), "")
          .at(0);
  kubectl({"create", "--dry-run=server", "-f", "-"},
          to_json(crd::with_strict_types(loose, certification_schema())));

  for (const char* group : {crd::kGroup, crd::kNvcreGroup}) {
    apply(manifest("WorkloadRun",
                   exec + ", resources: {limits: {nvidia.com/gpu: 8}}, volumes: [{name: a, emptyDir: {}}]",
                   group));
    const auto change = [&](const char* patch) {
      return run({"kubectl", "patch", fmt::format("workloadruns.{}/trial", group), "--type=merge", "-p",
                  patch})
          .errors;
    };
    EXPECT_THAT(change(R"({"spec": {"numNodes": 2}})"), HasSubstr("the spec cannot be changed"));
    EXPECT_THAT(change(R"({"spec": {"volumes": [{"name": "a", "hostPath": {}}]}})"),
                HasSubstr("the spec cannot be changed"));
    EXPECT_THAT(change(R"({"spec": {"volumes": [{"name": "a", "emptyDir": {"medium": "Memory"}}]}})"),
                HasSubstr("the spec cannot be changed"));
    EXPECT_EQ(change(R"({"metadata": {"annotations": {"a": "b"}}})"), "");
  }
}

TEST_F(Shipping, SetupInstallsUpgradesAndRemovesAnOperatorWithFewRights) {
  const std::string tenant = make_namespace();
  kubectl({"label", "namespace", ns, "pod-security.kubernetes.io/enforce=restricted"});
  const Ended absent = run({"kubectl", "muster", "setup", "status", "-n", ns});
  EXPECT_EQ(absent.status, 1) << absent.errors;
  EXPECT_THAT(absent.output, HasSubstr("no operator is installed"));
  EXPECT_NE(run({"kubectl", "muster", "doctor", "-n", ns}).status, 0) << "it has checked this machine";
  const Ended no_image = muster({"setup", "install", "-n", ns});
  EXPECT_EQ(no_image.status, 2);
  EXPECT_THAT(no_image.errors, HasSubstr("needs --image"));
  const Ended misspelt =
      muster({"setup", "install", "-n", ns, "--image", "any", "--set", "handoff.taints=true"});
  EXPECT_EQ(misspelt.status, 2);
  EXPECT_THAT(misspelt.errors, HasSubstr("taints"));

  const kube::Key profiles{"", "logprofiles.muster.dev"};
  client().remove(kube::kDefinitions, profiles);
  ASSERT_TRUE(eventually([&] { return !client().find(kube::kDefinitions, profiles); }));
  const Ended installed =
      muster({"setup", "install", "-n", ns, "--image", image("muster"), "--nvcre", "--set", "replicas=2",
              "--set", "namespaces={" + tenant + "}", "-o", "json"});
  ASSERT_EQ(installed.status, 0) << installed.output << installed.errors;
  EXPECT_THAT(installed.json()["warnings"].items(), IsEmpty()) << installed.output;
  EXPECT_TRUE(client().find(kube::kDefinitions, profiles));

  EXPECT_TRUE(operator_may("create", "jobs.batch", tenant));
  EXPECT_FALSE(operator_may("patch", "nodes", tenant));
  EXPECT_FALSE(operator_may("get", "secrets", tenant));
  EXPECT_FALSE(operator_may("create", "customresourcedefinitions", tenant));

  // The standby takes over, and has been serving metrics all along.
  const auto holder = [](const Doc& lease) { return lease["spec"]["holderIdentity"].text(); };
  const kube::Key lease{ns, "muster-operator"};
  const std::string first =
      holder(await_object(kube::kLeases, lease, [&](const Doc& held) { return !holder(held).empty(); }));
  client().remove(kube::kPods, {ns, first});
  const std::string second = holder(await_object(
      kube::kLeases, lease, [&](const Doc& held) { return !holder(held).empty() && holder(held) != first; }));
  const std::string address =
      await_object(kube::kPods, {ns, second},
                   [](const Doc& pod) { return kube::is_true(pod, "Ready"); })["status"]["podIP"]
          .text();
  EXPECT_TRUE(eventually(
      [&] { return contains(http_get("http://" + address + ":8080", "/metrics"), "\nmuster_leader 1\n"); }));
  EXPECT_THAT(kubectl({"logs", second}), Not(HasSubstr("forbidden")));

  // Someone who may create WorkloadRuns and no pods.
  kubectl({"create", "rolebinding", "runner", "-n", tenant, "--clusterrole=muster-runner", "--user=runner"});
  const auto submit = [&](const std::string& more) {
    return run({"kubectl", "create", "--dry-run=server", "-n", tenant, "--as=runner", "-f", "-"},
               manifest("WorkloadRun", "numNodes: 1, framework: {exec: {command: [ls]}}, " + more));
  };
  EXPECT_TRUE(eventually([&] { return submit("env: [{name: A, value: b}]").status == 0; }))
      << submit("image: a").errors;
  const std::string secret = "env: [{name: A, valueFrom: {secretKeyRef: {name: s, key: k}}}]";
  EXPECT_TRUE(eventually([&] { return contains(submit(secret).errors, "only whoever may create pods"); }))
      << submit(secret).errors;
  EXPECT_THAT(submit("volumes: [{name: v, secret: {secretName: s}}]").errors,
              HasSubstr("only whoever may create pods"));
  kubectl({"create", "rolebinding", "editor", "-n", tenant, "--clusterrole=edit", "--user=runner"});
  EXPECT_TRUE(eventually([&] { return submit(secret).status == 0; })) << submit(secret).errors;
  kubectl({"create", "--dry-run=server", "-f", source_path("examples/acceptance-h100.yaml")});

  EXPECT_THAT(muster({"setup", "install", "--dry-run"}).output,
              testing::AllOf(HasSubstr("replicas: 2"), HasSubstr("--nvcre")));
  EXPECT_THAT(muster({"setup", "status"}).output, testing::Not(HasSubstr("admission policy")));
  const Ended upgraded = muster({"setup", "install", "--set", "handoff.taint=true", "--set", "replicas=1",
                                 "--set", "crds.install=false", "--set", "rbac.admissionPolicy=false"});
  ASSERT_EQ(upgraded.status, 0) << upgraded.output << upgraded.errors;
  EXPECT_THAT(upgraded.output + upgraded.errors, HasSubstr("has no admission policy"));
  EXPECT_TRUE(operator_may("patch", "nodes", tenant));
  EXPECT_TRUE(operator_may("list", "certifications.nvcre.nvidia.com", tenant));

  // The old pod stays ready behind an upgrade that fails.
  EXPECT_EQ(muster({"setup", "install", "--set", "nodeSelector.absent=label", "--timeout", "2s"}).status, 3);
  const Ended stuck = muster({"setup", "status"});
  EXPECT_EQ(stuck.status, 1);
  EXPECT_THAT(stuck.output, HasSubstr("revision 3 of the Helm release in " + ns + " is failed"));

  kubectl({"create", "-n", tenant, "-f", "-"},
          manifest("WorkloadRun", fmt::format("numNodes: 1, image: '{}', target: {{nodeNames: [n1]}}, "
                                              "framework: {{exec: {{command: [sleep, '3600']}}}}",
                                              kBusybox)));
  const Ended refused = muster({"setup", "uninstall"});
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.errors, HasSubstr("WorkloadRun " + tenant + "/trial"));
  const Ended purged = muster({"setup", "uninstall", "--purge"});
  ASSERT_EQ(purged.status, 0) << purged.errors;
  EXPECT_EQ(kubectl({"get", "secrets,leases", "-o", "name"}), "");
  EXPECT_TRUE(eventually([&] {
    return client().list(kube::kDefinitions, {.labels = "app.kubernetes.io/name=muster"}).empty();
  }));
  EXPECT_TRUE(eventually([&] {
    return client().list(kube::kPods, {ns}).empty() && client().list(kube::kPods, {tenant}).empty();
  }));
  EXPECT_TRUE(eventually([&] {
    return kubectl({"get", "clusterroles,clusterrolebindings,validatingadmissionpolicies", "-l",
                    "app.kubernetes.io/name=muster", "-o", "name"})
        .empty();
  }));

  // NVCRE's own definition is not replaced.
  Doc foreign = crd::manifests(crd::kNvcreGroup).back();
  kube::at(foreign, {"metadata"}).erase("labels");
  client().create(kube::kDefinitions, foreign);
  const Ended clash = muster({"setup", "crds", "--apply", "--nvcre"});
  EXPECT_EQ(clash.status, 3);
  EXPECT_THAT(clash.errors, HasSubstr("is not muster's"));
  install_crds();
}

}  // namespace
}  // namespace muster::test
