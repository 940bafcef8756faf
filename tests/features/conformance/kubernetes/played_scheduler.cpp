#include "played_scheduler.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>

#include "base/files.h"
#include "base/process.h"
#include "clients/kube/backoff.h"
#include "clients/kube/object.h"
#include "formats/doc/write.h"
#include "support/waiting.h"

namespace muster::test {
namespace {

const std::map<std::string, kube::Kind> kGroupKinds = {
    {"kai", {"scheduling.run.ai/v2alpha2", "PodGroup", "podgroups"}},
    {"volcano", {"scheduling.volcano.sh/v1beta1", "PodGroup", "podgroups"}},
    {"coscheduling", {"scheduling.x-k8s.io/v1alpha1", "PodGroup", "podgroups"}},
    {"native", {kPlayedNativeApi, "PodGroup", "podgroups"}},
    {"kueue", {"kueue.x-k8s.io/v1beta2", "Workload", "workloads"}}};
const kube::Kind kLocalQueues{"kueue.x-k8s.io/v1beta2", "LocalQueue", "localqueues"};
const kube::Kind kClusterQueues{"kueue.x-k8s.io/v1beta2", "ClusterQueue", "clusterqueues", false};

Doc yaml(const std::string& text) { return parse_yaml(text, "a test's object").at(0); }

/// Empty if there is none for this kind.
std::string real_definition(const kube::Kind& kind) {
  const std::string folder = own_environment()["MUSTER_REAL_CRDS"];
  const std::string path = fmt::format("{}/{}_{}.yaml", folder, split(kind.api_version, '/')[0], kind.plural);
  return folder.empty() || !std::filesystem::exists(path) ? "" : read_text_file(path);
}

std::string group_named_by(const Doc& pod, const std::string& scheduler) {
  const Doc& metadata = pod["metadata"];
  if (scheduler == "kai") return metadata["annotations"]["pod-group-name"].text();
  if (scheduler == "volcano") return metadata["annotations"]["scheduling.k8s.io/group-name"].text();
  if (scheduler == "coscheduling") return metadata["labels"]["scheduling.x-k8s.io/pod-group"].text();
  // The lab's API server is too old to keep spec.schedulingGroup.
  return metadata["labels"][scheduler == "kueue" ? "job-name" : "muster.dev/conformance-gang"].text();
}

bool fills_its_subgroups(const Doc& group, const std::vector<Doc>& pods) {
  const auto& subgroups = group["spec"]["subGroups"].items();
  return !subgroups.empty() && std::ranges::all_of(subgroups, [&](const Doc& subgroup) {
    return subgroup["minMember"].integer() == std::ranges::count(pods, subgroup["name"], [](const Doc& pod) {
             return pod["metadata"]["labels"]["kai.scheduler/subgroup-name"];
           });
  });
}

}  // namespace

PlayedScheduler::PlayedScheduler(kube::Client client, const std::vector<Scenario>& scenarios)
    : client_(std::move(client)) {
  for (const Scenario& scenario : scenarios) scenarios_[scenario.answer.name] = scenario;
  std::vector<kube::Kind> kinds = {kLocalQueues, kClusterQueues};
  for (const auto& [name, kind] : kGroupKinds) kinds.push_back(kind);
  if (!own_environment()["MUSTER_REAL_CRDS"].empty() &&
      std::ranges::all_of(kinds, [](const kube::Kind& kind) { return real_definition(kind).empty(); }))
    throw std::runtime_error("MUSTER_REAL_CRDS names no folder with a scheduler's GROUP_PLURAL.yaml");
  for (const kube::Kind& kind : kinds) install(kind);
  for (const kube::Kind& kind : kinds)
    EXPECT_TRUE(eventually([&] { return client_.discover(kind.api_version, kind.name).has_value(); }))
        << kind.api_version;
  client_.create_if_absent(kClusterQueues, kube::new_object(kClusterQueues, {"", "research"}));
  thread_ = std::jthread([this](const std::stop_token& stop) {
    while (kube::pause_for(Duration(200), stop)) {
      try {
        for (const Doc& ns : client_.list(kube::kNamespaces, {.labels = kPlayed})) {
          const auto scenario = scenarios_.find(ns["metadata"]["labels"][kPlayed].text());
          if (!kube::is_deleting(ns) && scenario != scenarios_.end())
            play(kube::key_of(ns).name, scenario->second);
        }
      } catch (const kube::ApiError& error) {
        // A gang can be withdrawn at any time, but a real CRD must take what is written.
        EXPECT_NE(error.status, 422) << error.what();
      }
    }
  });
}

PlayedScheduler::~PlayedScheduler() {
  thread_ = {};
  for (const std::string& name : definitions_) client_.remove(kube::kDefinitions, {"", name});
  for (const std::string& name : definitions_)
    EXPECT_TRUE(eventually([&] { return !client_.find(kube::kDefinitions, {"", name}); })) << name;
}

void PlayedScheduler::install(const kube::Kind& kind) {
  const auto parts = split(kind.api_version, '/');
  const std::string real = real_definition(kind);
  const std::string own =
      fmt::format(R"(
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {{name: {2}.{0}}}
spec:
  group: {0}
  names: {{plural: {2}, kind: {3}}}
  scope: {4}
  versions:
  - {{name: {1}, served: true, storage: true, schema: {{openAPIV3Schema: {{type: object, x-kubernetes-preserve-unknown-fields: true}}}}}}
)",
                  parts[0], parts[1], kind.plural, kind.name, kind.namespaced ? "Namespaced" : "Cluster");
  const Doc definition = yaml(real.empty() ? own : real);
  definitions_.push_back(kube::key_of(client_.apply(kube::kDefinitions, definition)).name);
}

void PlayedScheduler::bind(const kube::Client& client, const Doc& pod) {
  Doc binding = kube::new_object({"v1", "Binding"}, kube::key_of(pod));
  binding.add("target", Doc::object({{"name", "played-node"}}));
  client.send({.method = "POST",
               .path = kube::path_of(kube::kPods, kube::key_of(pod), "binding"),
               .body = to_json(binding)});
}

void PlayedScheduler::write_status(const kube::Kind& kind, const kube::Key& key, const Doc& status) const {
  const Doc patch = Doc::object({{"status", status}});
  try {
    client_.patch(kind, key, patch, kube::Patch::kMerge, "status");
  } catch (const kube::ApiError& error) {
    // Not every one of these kinds has that subresource.
    if (!error.not_found()) throw;
    client_.patch(kind, key, patch);
  }
}

void PlayedScheduler::admit_jobs(const std::string& ns, const Scenario& scenario) {
  const kube::Kind& kind = kGroupKinds.at("kueue");
  for (const Doc& job : client_.list(kube::kBatchJobs, {ns})) {
    const auto queue =
        client_.find(kLocalQueues, {ns, job["metadata"]["labels"]["kueue.x-k8s.io/queue-name"].text()});
    if (!queue || (*queue)["spec"]["clusterQueue"].text() != "research" ||
        !answered_.insert(kube::uid_of(job)).second)
      continue;
    const std::string name = kube::key_of(job).name;
    const int64_t size = job["spec"]["parallelism"].integer();
    Doc workload = kube::new_object(kind, {ns, "job-" + name + "-5f3a1"});
    kube::set_owner(workload, job);
    kube::at(workload, {"spec", "podSets"})
        .push(Doc::object({{"name", "main"}, {"count", size}, {"template", job["spec"]["template"]}}));
    client_.create(kind, workload);
    if (size == 2) {
      client_.patch(kube::kBatchJobs, kube::key_of(job), yaml("spec: {suspend: false}"));
    } else {
      write_status(kind, kube::key_of(workload), scenario.answer.status_for(ns, name, size));
    }
  }
}

void PlayedScheduler::play(const std::string& ns, const Scenario& scenario) {
  const std::string& scheduler = scenario.answer.scheduler;
  const kube::Kind& kind = kGroupKinds.at(scheduler);
  if (scheduler == "kueue") admit_jobs(ns, scenario);
  std::map<std::string, std::vector<Doc>> gangs;
  for (Doc& pod :
       client_.list(kube::kPods, {.ns = ns, .fields = std::string("spec.schedulerName=") + kPlayed}))
    gangs[group_named_by(pod, scheduler)].push_back(std::move(pod));
  for (const auto& [name, pods] : gangs) {
    const std::string key = fmt::format("{}/{}", ns, name);
    if (answered_.contains(key)) continue;
    const Doc group = client_.find(kind, {ns, name}).value_or(Doc());
    const int64_t size = scheduler == "kueue" ? 2
                         : scheduler == "native"
                             ? group["spec"]["schedulingPolicy"]["gang"]["minCount"].integer()
                             : group["spec"]["minMember"].integer();
    if (std::ssize(pods) != size || fills_its_subgroups(group, pods) != scenario.answer.subgroups) continue;
    answered_.insert(key);
    if (size == 2) {
      for (size_t i = 0; i < (scenario.leaves_one ? 1 : 2); ++i) {
        bind(client_, pods[i]);
        write_status(kube::kPods, kube::key_of(pods[i]), yaml("phase: Succeeded"));
      }
      continue;
    }
    if (scenario.meddle) scenario.meddle(client_, name, pods);
    const Doc status = scenario.answer.status_for(ns, name, size);
    if (scheduler == "coscheduling") {
      write_status(kube::kPods, kube::key_of(pods.back()), status);
      if (scenario.afterwards)
        write_status(kube::kPods, kube::key_of(pods.back()), scenario.afterwards->status_for(ns, name, size));
    } else {
      write_status(kind, {ns, name}, status);
    }
  }
}

}  // namespace muster::test
