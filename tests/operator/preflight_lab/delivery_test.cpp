// The webhook and the controller, with no probe to run.

#include <fmt/core.h>

#include "formats/doc/write.h"
#include "model/groups/group_map.h"
#include "operator/preflight/checked_pod.h"
#include "operator/webhook/certificate_keeper.h"
#include "webhook_lab.h"

namespace muster::test {
namespace {

using DeliveryInLab = WebhookLabTest;
/// Nothing listens on a node's own loopback.
constexpr const char* kMissingImage = "localhost/missing:lab";

TEST_F(DeliveryInLab, AProbeThatCannotBePulledStrandsNoJob) {
  start_webhook({"--preflight-image", kMissingImage, "--preflight-pull-patience", "1s"});
  create_pinned_gang("early", 2, pod_template("true"));
  create_pinned_gang("strict", 1, pod_template("true", "muster.dev/preflight-on-could-not-test: block"));
  ASSERT_TRUE(eventually([&] { return !preflight::has_check(dry_run(pod_template("true"), ns)); }));
  create_pinned_gang("late", 1, pod_template("true"));

  for (const char* name : {"late-0", "early-0", "early-1"}) {
    const Doc pod = await_phase(name, "Succeeded");
    EXPECT_THAT(pod["metadata"]["annotations"][preflight::kSkippedAnnotation].text(),
                HasSubstr("cannot be pulled"));
  }
  const Doc status = await_verdicts(ns, "early")[0]["status"];
  EXPECT_EQ(status["phase"].text(), "CouldNotTest");
  EXPECT_THAT(status["summary"].text(), HasSubstr("could not be installed"));
  EXPECT_THAT(operator_metrics(), HasSubstr("muster_preflight_paused{namespace=\"" + ns + "\"} 1"));
  EXPECT_EQ(client().get(kube::kPods, {ns, "strict-0"})["status"]["phase"].text(), "Pending");
}

TEST_F(DeliveryInLab, TheWebhookSeesClaimsRefusesMistakesKeepsItsCertificateAndFailsOpen) {
  start_webhook({"--preflight-image", kMissingImage});
  apply(R"({apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, metadata: {name: gpus},
            spec: {spec: {devices: {requests: [{name: g, exactly: {deviceClassName: gpu.nvidia.com, count: 4}}]}}}}
---
{apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, metadata: {name: nic},
            spec: {spec: {devices: {requests: [{name: n1, exactly: {deviceClassName: dra.net}}]}}}})");
  const auto claiming = [&](const std::string& name) {
    return dry_run(from_yaml("{spec: {resourceClaims: [{name: c, resourceClaimTemplateName: " + name +
                             "}], containers: [{name: main, image: x, resources: {claims: [{name: c}]}}]}}"),
                   ns);
  };
  const Doc with_gpus = claiming("gpus");
  EXPECT_EQ(
      preflight::item_named(with_gpus["spec"]["initContainers"], preflight::kCheckContainer)["resources"],
      from_yaml("claims: [{name: c}]"));
  EXPECT_FALSE(preflight::has_check(claiming("nic")));
  EXPECT_EQ(dry_run(with_gpus, ns)["spec"], with_gpus["spec"]);
  EXPECT_THAT([&] { dry_run(pod_template("true", "muster.dev/preflight-mode: watch"), ns); },
              testing::ThrowsMessage<kube::ApiError>(
                  AllOf(HasSubstr("muster.dev/preflight-mode"), HasSubstr("observe"))));

  const Doc secret = client().get(kube::kSecrets, {ns, ns});
  kill_operator();
  EXPECT_FALSE(preflight::has_check(dry_run(pod_template("true"), ns)));
  start_webhook({"--preflight-image", kMissingImage});
  EXPECT_EQ(client().get(kube::kSecrets, {ns, ns})["data"], secret["data"]);
}

TEST_F(DeliveryInLab, OneWriterMapsAGangWhateverSchedulersAddAndWhoeverTheWebhookMissed) {
  Doc pod = pod_template("true");
  // No kubelet takes these pods, so the test gives them their addresses.
  kube::at(pod, {"spec"}).set("schedulerName", "nobody");
  Doc job = indexed_job("train", 12, pod, 5);
  client().create(kube::kBatchJobs, job);
  const auto pods = [&](const std::string& labels) { return client().list(kube::kPods, {ns, labels}); };
  ASSERT_TRUE(eventually([&] { return pods("").size() == 12; }));
  start_webhook({"--preflight-image", kMissingImage});
  // The Job replaces pods that it no longer finds, without the back-off that follows a failure.
  for (const Doc& early : pods("batch.kubernetes.io/job-completion-index!=10"))
    client().patch(kube::kPods, kube::key_of(early),
                   from_yaml("metadata: {labels: null, ownerReferences: null, finalizers: null}"));
  ASSERT_TRUE(eventually([&] { return pods(preflight::kMapLabel).size() == 11; }))
      << run({"kubectl", "get", "pods",
              "--output=custom-columns=NAME:.metadata.name,LABELS:.metadata.labels,ANNOTATIONS:.metadata."
              "annotations"})
             .output;

  const std::vector<Doc> marked = pods(preflight::kMapLabel);
  const kube::Key file{
      ns, preflight::item_named(marked[0]["spec"]["volumes"], "muster-map")["configMap"]["name"].text()};
  const auto await_map = [&](size_t awaited) {
    const auto map_in = [](const Doc& object) {
      return read_map(object["data"][preflight::kMapFile].text(), "map");
    };
    return map_in(await_object(kube::kConfigMaps, file,
                               [&](const Doc& seen) { return map_in(seen).awaited.size() == awaited; }));
  };
  await_map(11);
  for (const Doc& member : marked) {
    const std::string index = member["metadata"]["labels"]["batch.kubernetes.io/job-completion-index"].text();
    client().patch(kube::kPods, kube::key_of(member),
                   from_yaml("metadata: {annotations: {pod-group-name: late}}"));
    client().patch(
        kube::kPods, kube::key_of(member),
        from_yaml(fmt::format("status: {{podIP: 192.0.2.{0}, podIPs: [{{ip: 192.0.2.{0}}}]}}", index)),
        kube::Patch::kMerge, "status");
  }
  const GroupMap map = await_map(0);
  ASSERT_EQ(map.roster.members.size(), 12);
  EXPECT_EQ(map.roster.members[11].address, "192.0.2.11");
  EXPECT_EQ(map.roster.members[10].absent, "it was admitted without a check");
  const kube::Kind group_maps = crd::kind_of("GroupMap");
  ASSERT_TRUE(eventually([&] { return !client().list(group_maps, {ns}).empty(); }));
  EXPECT_THAT(operator_metrics(), HasSubstr("muster_preflight_map_writes_total{whole=\"true\"} 1\n"));

  kill_operator();
  client().remove(kube::kConfigMaps, file);
  start_operator({"--preflight-image", kMissingImage});
  EXPECT_EQ(map_to_doc(await_map(0)), map_to_doc(map));
  EXPECT_EQ(client().list(group_maps, {ns}).size(), 1);
}

TEST_F(DeliveryInLab, TheWebhookKeepsAnIdleConnectionLongerThanTheApiServerDoes) {
  start_webhook({"--preflight-image", kMissingImage});
  const Doc webhook = client().get(webhook::kWebhookConfigurations, {"", ns})["webhooks"].items().at(0);
  EXPECT_THAT(run({"curl", "--silent", "--insecure", "--include", "--data", "{}",
                   webhook["clientConfig"]["url"].text()})
                  .output,
              HasSubstr("Keep-Alive: timeout=120,"));
}

TEST_F(DeliveryInLab, NoPodIsMissedWhileTheOperatorIsReplaced) {
  const std::string tenant = make_namespace();
  kubectl({"label", "namespace", tenant, "muster.dev/preflight=enabled"});
  install_chart({"preflight.enabled=true"});
  await_webhook(tenant);
  const auto operators = [&] {
    return client().list(kube::kPods, {ns, "app.kubernetes.io/component=operator"});
  };
  const kube::Key old = kube::key_of(operators().at(0));
  kubectl({"rollout", "restart", "deployment"});
  int missed = 0;
  ASSERT_TRUE(eventually([&] {
    for (int i = 0; i < 20; ++i)
      missed += preflight::has_check(dry_run(pod_template("true"), tenant)) ? 0 : 1;
    return !client().find(kube::kPods, old);
  }));
  EXPECT_EQ(missed, 0);
}

}  // namespace
}  // namespace muster::test
