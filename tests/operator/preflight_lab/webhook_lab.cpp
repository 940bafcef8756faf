#include "webhook_lab.h"

#include <fmt/core.h>

#include <algorithm>

#include "formats/doc/parse.h"
#include "formats/doc/write.h"
#include "operator/preflight/checked_pod.h"
#include "operator/webhook/certificate_keeper.h"

namespace muster::test {

Doc from_yaml(const std::string& text) { return parse_yaml(text, "test").at(0); }

void WebhookLabTest::TearDown() {
  if (!ns.empty()) {
    client().remove(webhook::kWebhookConfigurations, {"", ns});
    if (HasFailure()) {
      fmt::print(stderr, "{}",
                 run({"kubectl", "logs", "--prefix", "--tail=40", "--ignore-errors", "--max-log-requests=50",
                      "-c", preflight::kCheckContainer, "-l", preflight::kMapLabel})
                     .output);
    }
  }
  KubeLabTest::TearDown();
}

void WebhookLabTest::start_webhook(Strings flags) {
  constexpr std::string_view kNotice = "serving the webhook on port ";
  install_crds();
  flags.insert(flags.end(), {"--webhook-listen", "127.0.0.1:0", "--webhook-name", ns});
  start_operator(flags);
  const std::string log = operator_log();
  const size_t port = log.rfind(kNotice) + kNotice.size();
  Doc configuration = kube::new_object(webhook::kWebhookConfigurations, {"", ns});
  configuration.add("webhooks", from_yaml(fmt::format(R"(
- name: preflight.muster.dev
  clientConfig: {{url: 'https://127.0.0.1:{}/mutate/preflight'}}
  namespaceSelector: {{matchLabels: {{kubernetes.io/metadata.name: {}}}}}
  rules: [{{apiGroups: [''], apiVersions: [v1], resources: [pods], operations: [CREATE]}}]
  admissionReviewVersions: [v1]
  sideEffects: None
  timeoutSeconds: 30
  failurePolicy: Ignore)",
                                                      log.substr(port, log.find('\n', port) - port), ns)));
  client().apply(webhook::kWebhookConfigurations, configuration, {}, "test");
  await_webhook(ns);
}

void WebhookLabTest::await_webhook(const std::string& in_namespace) {
  if (!eventually([&] { return preflight::has_check(dry_run(pod_template("true"), in_namespace)); }))
    throw std::runtime_error("the API server does not call the webhook");
}

Doc WebhookLabTest::pod_template(const std::string& script, const std::string& annotations) const {
  return from_yaml(fmt::format(R"(
metadata: {{annotations: {{muster.dev/preflight: enabled, {}}}}}
spec:
  restartPolicy: Never
  terminationGracePeriodSeconds: 0
  automountServiceAccountToken: false
  securityContext: {{runAsNonRoot: true, runAsUser: 1000, seccompProfile: {{type: RuntimeDefault}}}}
  containers:
    - name: main
      image: {}
      command: [sh, -c, {}]
      securityContext: {{allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {{drop: [ALL]}}}})",
                               annotations, job_image, to_json(script)));
}

Doc WebhookLabTest::indexed_job(const std::string& name, int size, Doc pod, int retries) const {
  kube::at(pod, {"spec", "affinity", "podAntiAffinity"})
      .set("requiredDuringSchedulingIgnoredDuringExecution",
           from_yaml("[{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {job-name: " +
                     name + "}}}]"));
  kube::at(pod, {"spec", "nodeSelector"}).set("lab.muster.dev/kubelet", "true");
  Doc job = kube::new_object(kube::kBatchJobs, {ns, name});
  job.add("spec", Doc::object({{"completionMode", "Indexed"},
                               {"completions", size},
                               {"parallelism", size},
                               {"backoffLimit", retries},
                               {"template", std::move(pod)}}));
  return job;
}

void WebhookLabTest::create_pinned_gang(const std::string& name, int size, const Doc& pod) {
  for (int rank = 0; rank < size; ++rank) {
    Doc member = kube::new_object(kube::kPods, {ns, fmt::format("{}-{}", name, rank)});
    Doc& annotations = kube::at(member, {"metadata"}).add("annotations", pod["metadata"]["annotations"]);
    annotations.set("muster.dev/gang-size", std::to_string(size));
    annotations.set("muster.dev/node-rank", std::to_string(rank));
    kube::at(member, {"metadata", "labels"}).set("muster.dev/gang", name);
    member.add("spec", pod["spec"]).set("nodeName", fmt::format("n{}", rank + 1));
    client().create(kube::kPods, member);
  }
}

Doc WebhookLabTest::dry_run(const Doc& pod, const std::string& in_namespace) const {
  Doc named = pod;
  kube::at(named, {"metadata"}).set("name", "trial");
  return parse_json(client().send({.method = "POST",
                                   .path = kube::path_of(kube::kPods, {in_namespace, ""}),
                                   .query = {{"dryRun", "All"}},
                                   .body = to_json(named)}),
                    "the server");
}

std::vector<Doc> WebhookLabTest::await_verdicts(const std::string& in_namespace, const std::string& gang,
                                                size_t count) {
  std::vector<Doc> maps;
  const auto enough = [&] {
    maps = client().list(crd::kind_of("GroupMap"), {in_namespace});
    std::erase_if(maps, [&](const Doc& map) {
      return !kube::key_of(map).name.starts_with(gang + "-") || !map.has("status");
    });
    return maps.size() >= count;
  };
  for (int minutes = 1; !eventually(enough); ++minutes) {
    if (minutes == 4) throw std::runtime_error("no verdict came for " + gang);
  }
  std::ranges::sort(maps, {}, [](const Doc& map) { return map["metadata"]["creationTimestamp"].text(); });
  return maps;
}

Doc WebhookLabTest::await_phase(const std::string& pod, const std::string& phase) const {
  return await_object(kube::kPods, {ns, pod},
                      [&](const Doc& seen) { return seen["status"]["phase"].text() == phase; });
}

}  // namespace muster::test
