// usage: webhook_bench PORT
// Measures the operator whose webhook listens on PORT, against the API server of $KUBECONFIG. It plays the
// Job controller and the kubelets itself.

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>

#include "base/bytes/bytes.h"
#include "clients/kube/object.h"
#include "figure.h"
#include "formats/doc/parse.h"
#include "formats/doc/write.h"
#include "model/groups/group_map.h"
#include "operator/crd/definition.h"
#include "operator/preflight/checked_pod.h"
#include "operator/preflight/map_objects.h"
#include "operator/webhook/certificate_keeper.h"

namespace muster {
namespace {

using Clock = std::chrono::steady_clock;
constexpr int kPodCount = 1000;
constexpr int kReviews = 2000;
constexpr const char* kIndexLabel = "batch.kubernetes.io/job-completion-index";
const std::string kSpace = "default";

Doc yaml(const std::string& text) { return parse_yaml(text, "the benchmark").at(0); }
double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

void in_parallel(int count, int threads, const std::function<void(int)>& work) {
  std::atomic<int> next = 0;
  std::vector<std::future<void>> workers;
  workers.reserve(threads);
  for (int i = 0; i < threads; ++i) {
    workers.push_back(std::async(std::launch::async, [&] {
      for (int index = next++; index < count; index = next++) work(index);
    }));
  }
  for (std::future<void>& worker : workers) worker.get();
}

void await(const char* what, const std::function<bool()>& holds) {
  for (const auto start = Clock::now(); !holds();
       std::this_thread::sleep_for(std::chrono::milliseconds(50))) {
    if (seconds_since(start) > 120) throw CouldNotTest(fmt::format("gave up waiting for {}", what));
  }
}

Doc pod_template() {
  std::string text = fmt::format(R"(
apiVersion: v1
kind: Pod
metadata: {{namespace: default, labels: {{job-name: train}}}}
spec:
  restartPolicy: Never
  volumes: [{{name: shm, emptyDir: {{medium: Memory}}}}]
  containers:
    - name: main
      image: train
      resources: {{limits: {{nvidia.com/gpu: 8, rdma/ib: 8, cpu: 96, memory: 1Ti}}}}
      volumeMounts: [{{name: shm, mountPath: /dev/shm}}]
      command: [sh, -c, 'torchrun --nnodes {} --node-rank $INDEX --nproc-per-node 8 pretrain_gpt.py
        --tensor-model-parallel-size 8 --pipeline-model-parallel-size 10 --expert-model-parallel-size 4']
      env:
        - {{name: INDEX, valueFrom: {{fieldRef: {{fieldPath: "metadata.labels['{}']"}}}}}}
)",
                                 kPodCount, kIndexLabel);
  for (int i = 0; i < 30; ++i) text += fmt::format("        - {{name: NCCL_SETTING_{0}, value: '{0}'}}\n", i);
  return yaml(text);
}

Doc training_pod(int index, const Doc& job) {
  static const Doc shape = pod_template();
  Doc pod = shape;
  kube::at(pod, {"metadata"}).set("name", fmt::format("train-{}", index));
  kube::at(pod, {"metadata", "labels"}).set(kIndexLabel, std::to_string(index));
  kube::at(pod, {"spec"}).set("nodeName", fmt::format("gpu-{}", index));
  kube::set_owner(pod, job);
  return pod;
}

/// The median and the 99th percentile, in milliseconds.
std::pair<double, double> latency(const kube::Client& webhook, const kube::Request& request, int callers) {
  std::vector<double> times(kReviews);
  in_parallel(kReviews, callers, [&](int index) {
    const auto start = Clock::now();
    webhook.send(request);
    times[index] = seconds_since(start) * 1e3;
  });
  std::ranges::sort(times);
  return {times[kReviews / 2], times[kReviews * 99 / 100]};
}

bool measure_webhook(const kube::Client& cluster, const std::string& server, const Doc& pod) {
  const Doc configuration = cluster.get(webhook::kWebhookConfigurations, {"", "muster-webhook"});
  const kube::Client webhook(
      {.server = server,
       .authority = from_base64(configuration["webhooks"].items().at(0)["clientConfig"]["caBundle"].text())});
  std::vector<double> tails;
  fmt::print("{:<44} {:>9} {:>7}\n", "admission review over TLS", "median ms", "p99 ms");
  for (const auto& [operation, callers] : {std::pair("UPDATE", 1), {"CREATE", 1}, {"CREATE", 4}}) {
    Doc review = yaml(
        "{apiVersion: admission.k8s.io/v1, kind: AdmissionReview, request: {uid: r, namespace: default, "
        "kind: {kind: Pod}}}");
    kube::at(review, {"request"}).add("operation", operation);
    kube::at(review, {"request"}).add("object", pod);
    const kube::Request request{.method = "POST", .path = "/mutate/preflight", .body = to_json(review)};
    const bool injects = std::string_view(operation) == "CREATE";
    const Doc answer = parse_json(webhook.send(request), "the webhook");
    if (contains(from_base64(answer["response"]["patch"].text()), "initContainers") != injects)
      throw CouldNotTest("the webhook's answer is wrong: " + to_json(answer));
    const auto [median, p99] = latency(webhook, request, callers);
    fmt::print(
        "{:<44} {:>9.2f} {:>7.2f}\n",
        injects ? "injected, " + count_of(callers, "caller") : "baseline: the same pod, passed through",
        median, p99);
    tails.push_back(p99);
  }
  return bench::figure("the webhook's p99, ms", std::ranges::max(tails), "<", 10,
                       fmt::format("passed through: {:.2f}", tails[0]));
}

bool measure_map(const kube::Client& cluster, const Doc& job) {
  std::string gang;
  in_parallel(kPodCount, 8, [&](int index) {
    Doc node = kube::new_object(kube::kNodes, {"", fmt::format("gpu-{}", index)});
    kube::at(node, {"metadata", "labels"}).set("nvidia.com/gpu.clique", fmt::format("rack.{}", index / 20));
    cluster.create(kube::kNodes, node);
    const Doc pod = cluster.create(kube::kPods, training_pod(index, job));
    if (!preflight::has_check(pod)) throw CouldNotTest("a pod was admitted without its check");
    if (index == 0) gang = pod["metadata"]["labels"][preflight::kMapLabel].text();
  });
  in_parallel(kPodCount, 8, [&](int index) {
    const Doc status =
        yaml(fmt::format("status: {{podIPs: [{{ip: 10.1.{}.{}}}]}}", index / 250, index % 250 + 1));
    cluster.patch(kube::kPods, {kSpace, fmt::format("train-{}", index)}, status, kube::Patch::kMerge,
                  "status");
  });
  const auto last_pod = Clock::now();
  Doc file;
  await("the map", [&] {
    file = cluster.find(kube::kConfigMaps, {kSpace, preflight::config_map_of(gang)}).value_or(Doc());
    return file["metadata"]["annotations"][preflight::kCompleteAnnotation].text() == "true";
  });
  const std::string attempt = file["metadata"]["annotations"][preflight::kAttemptAnnotation].text();
  await("the GroupMap", [&] {
    return cluster.find(crd::kind_of("GroupMap"), preflight::group_map_key({kSpace, gang}, attempt))
        .has_value();
  });
  const double published = seconds_since(last_pod);
  if (read_map(file["data"][preflight::kMapFile].text(), "the map").tree.world_size != 8 * kPodCount)
    throw CouldNotTest("the map is wrong");

  for (int index = 0; index < kPodCount; index += index + 50 < kPodCount ? 50 : 1) {
    await("the pods' notices", [&] {
      return cluster.get(kube::kPods, {kSpace, fmt::format("train-{}", index)})["metadata"]["annotations"]
          .has(preflight::kRevisionAnnotation);
    });
  }
  const double told = seconds_since(last_pod);
  Doc copy = kube::new_object(kube::kConfigMaps, {kSpace, "baseline"});
  copy.add("data", file["data"]);
  const auto start = Clock::now();
  cluster.create(kube::kConfigMaps, copy);
  const double one_write = seconds_since(start);
  fmt::print("\n{:<44} {:>9}\n{:<44} {:>9.2f}\n{:<44} {:>9.2f}\n{:<44} {:>9.2f}\n",
             "1,000 pods, after the last has its address", "seconds", "baseline: one write of the same file",
             one_write, "file and GroupMap published", published, "kubelets told, pod by pod", told);
  return bench::figure("a map of 1,000 pods after the last, s", published, "<", 5,
                       fmt::format("one write: {:.2f}", one_write));
}

bool measure(const std::string& port) {
  const kube::Client cluster(kube::load_config());
  const std::string server = "https://127.0.0.1:" + port;
  cluster.create(webhook::kWebhookConfigurations, yaml(fmt::format(R"(
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {{name: muster-webhook}}
webhooks:
  - {{name: preflight.muster.dev, clientConfig: {{url: '{}/mutate/preflight'}}, admissionReviewVersions: [v1], sideEffects: None,
     rules: [{{apiGroups: [''], apiVersions: [v1], resources: [pods], operations: [CREATE]}}]}})",
                                                                   server)));
  Doc job = kube::new_object(kube::kBatchJobs, {kSpace, "train"});
  job.add("spec",
          yaml(fmt::format(
              R"({{managedBy: muster.dev/bench, completionMode: Indexed, completions: {0}, parallelism: {0},
      template: {{spec: {{restartPolicy: Never, containers: [{{name: main, image: train}}]}}}}}})",
              kPodCount)));
  job = cluster.create(kube::kBatchJobs, job);
  const kube::Request trial{.method = "POST",
                            .path = kube::path_of(kube::kPods, {kSpace, ""}),
                            .query = {{"dryRun", "All"}},
                            .body = to_json(training_pod(0, job))};
  await("the webhook", [&] { return preflight::has_check(parse_json(cluster.send(trial), "the server")); });
  const bool quick = measure_webhook(cluster, server, training_pod(0, job));
  return measure_map(cluster, job) && quick;
}

}  // namespace
}  // namespace muster

int main(int argc, char** argv) {
  try {
    if (argc == 2 && muster::measure(argv[1])) return 0;
    fmt::print(stderr, "{}\n", argc == 2 ? "missed the target" : "run bench/preflight-kubernetes");
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
  }
  return 1;
}
