#include "backends/kubernetes/kueue.h"

#include <algorithm>

#include "clients/kube/object.h"
#include "formats/doc/merge.h"
#include "formats/doc/parse.h"
#include "formats/doc/write.h"
#include "model/scheduling/scheduler_keys.h"

namespace muster::kubernetes {
namespace {

/// A default queue, or manageJobsWithoutQueueName, shows in what the server would make of a Job.
bool suspends_plain_jobs(const kube::Client& client, const RunScope& site) {
  Doc job = site.new_object(kube::kBatchJobs, site.name_for("trial"));
  kube::at(job, {"spec", "template", "spec"}) = Doc::object(
      {{"restartPolicy", "Never"},
       {"containers", Doc::array({Doc::object({{"name", kWorkloadContainer}, {"image", "none"}})})}});
  try {
    const std::string made = client.send({.method = "POST",
                                          .path = kube::path_of(kube::kBatchJobs, {site.ns, ""}),
                                          .query = {{"dryRun", "All"}},
                                          .body = to_json(job)});
    return parse_json(made, "a Job")["spec"]["suspend"].boolean();
  } catch (const kube::ApiError& error) {
    if (error.transient()) throw;
    // A site's policy may refuse this one and not the run's. What suits Kueue works without it too.
    return true;
  }
}

}  // namespace

void look_for_kueue(const kube::Client& client, RunScope& site) {
  for (const char* version : {"kueue.x-k8s.io/v1beta2", "kueue.x-k8s.io/v1beta1"}) {
    if (site.kueue_version.empty() && client.discover(version, "Workload")) site.kueue_version = version;
  }
  site.queued_unasked = !site.kueue_version.empty() && suspends_plain_jobs(client, site);
}

bool is_under_kueue(const RunScope& site, const Cohort& cohort) {
  const PodOptions& options = cohort.settings.pod;
  return site.queued_unasked || options.gang_scheduler["schedulerName"].text() == "kueue" ||
         options.metadata["labels"].has(scheduling::kKueueQueueLabel);
}

QueuedNode queued_node(const Doc& node, const std::string& name) {
  const std::string hostname = node["metadata"]["labels"][kHostnameLabel].text();
  return {hostname.empty() ? name : hostname,
          parse_int(node["status"]["allocatable"][kGpuResource].text()).value_or(0)};
}

std::string part_prefix(const std::string& set) {
  // A pod's host name is this, up to five digits, and "-0".
  return kube::dns_label(set, 54) + "-";
}

std::vector<Doc> jobs_for_kueue(Doc job, const std::vector<QueuedNode>& nodes) {
  const auto confine = [](Doc& one, Doc hostnames) {
    const Doc among =
        Doc::object({{"key", kHostnameLabel}, {"operator", "In"}, {"values", std::move(hostnames)}});
    kube::at(one, {"spec", "template", "spec", "affinity", "nodeAffinity",
                   "requiredDuringSchedulingIgnoredDuringExecution", "nodeSelectorTerms"}) =
        Doc::array({Doc::object({{"matchExpressions", Doc::array({among})}})});
  };
  const Doc& resources = job["spec"]["template"]["spec"]["containers"].items().at(0)["resources"];
  const int64_t gpus = parse_int(resources["limits"][kGpuResource].text()).value_or(0);
  if (nodes.size() == 1 ||
      std::ranges::all_of(nodes, [&](const QueuedNode& node) { return 2 * gpus > node.gpus; })) {
    confine(job, Doc::array(each_of<Doc>(nodes, &QueuedNode::hostname)));
    return {std::move(job)};
  }
  const std::string set = kube::key_of(job).name;
  std::vector<Doc> parts(nodes.size(), job);
  for (size_t i = 0; i < nodes.size(); ++i) {
    const Doc marks = Doc::object({{"labels", Doc::object({{kSetLabel, set}})},
                                   {"annotations", Doc::object({{kPartAnnotation, std::to_string(i)}})}});
    merge_into(kube::at(parts[i], {"metadata"}), marks);
    merge_into(kube::at(parts[i], {"spec", "template", "metadata"}), marks);
    kube::at(parts[i], {"metadata", "name"}) = part_prefix(set) + std::to_string(i);
    for (const char* count : {"completions", "parallelism"}) kube::at(parts[i], {"spec", count}) = 1;
    confine(parts[i], Doc::array({nodes[i].hostname}));
  }
  return parts;
}

void trim_workload(Doc& workload) {
  constexpr size_t kLongest = 600;
  std::string words;
  if (kube::is_true(workload, "Evicted")) {
    words = kube::find_condition(workload, "Evicted")["message"].text();
  } else if (!kube::is_true(workload, "QuotaReserved")) {
    words = kube::find_condition(workload, "QuotaReserved")["message"].text();
  } else {
    for (const Doc& check : workload["status"]["admissionChecks"].items()) {
      if (check["state"].text() != "Ready")
        words = "the admission check " + check["name"].text() + " is " + check["state"].text() + ". " +
                check["message"].text();
    }
  }
  workload = Doc::object({{"metadata", only(workload["metadata"], {"name", "namespace", "resourceVersion"})},
                          {"job", kube::controller_of(workload)["name"].text()},
                          {"words", std::string(trim(words)).substr(0, kLongest)}});
}

}  // namespace muster::kubernetes
