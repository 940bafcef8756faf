#include "features/placement/read/controllers.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "features/placement/read/manifest_parts.h"
#include "features/placement/read/pod_identity.h"
#include "model/groups/launcher_keys.h"
#include "model/scheduling/gate_contract.h"

namespace muster::placement {
namespace {

/// A member that has to be a map.
Doc& part_of(Doc& parent, const char* key, const ReadContext& reading) {
  Doc* part = parent.find(key);
  if (part == nullptr || !part->is_object())
    throw fault_at(reading, parent, fmt::format("'{}' is missing", key));
  return *part;
}

RoleTemplate job_role(std::string role, Doc& spec, const ReadContext& reading) {
  const int64_t parallel = count_in(reading, spec, "parallelism", 1);
  return {.role = std::move(role),
          .pod_template = &part_of(spec, "template", reading),
          .pods = std::min(parallel, count_in(reading, spec, "completions", parallel))};
}

std::vector<RoleTemplate> job_set_roles(Doc& spec, const ReadContext& reading) {
  std::vector<RoleTemplate> roles;
  for (const Doc& item : spec["replicatedJobs"].items()) {
    // Doc gives no changeable items, and `spec` is not constant.
    Doc& job = const_cast<Doc&>(item);
    Doc& job_template = part_of(job, "template", reading);
    const std::string name = job["name"].text();
    if (name.empty() || std::ranges::count(roles, name, &RoleTemplate::role) > 0)
      throw fault_at(reading, job, "each replicated job needs a name of its own");
    RoleTemplate& role = roles.emplace_back(job_role(name, part_of(job_template, "spec", reading), reading));
    role.copies = count_in(reading, job, "replicas", 1);
    role.annotations = job_template["metadata"]["annotations"];
  }
  return roles;
}

std::vector<RoleTemplate> leader_worker_roles(Doc& spec, const ReadContext& reading) {
  Doc& group = part_of(spec, "leaderWorkerTemplate", reading);
  const int64_t groups = count_in(reading, spec, "replicas", 1);
  const int64_t size = count_in(reading, group, "size", 1, 1);
  Doc* worker = &part_of(group, "workerTemplate", reading);
  if (!group["leaderTemplate"].is_object()) return {{"worker", worker, groups, size}};
  return {{"leader", group.find("leaderTemplate"), groups, 1}, {"worker", worker, groups, size - 1, 1}};
}

std::vector<RoleTemplate> kubeflow_roles(Doc& spec, const char* key, const ReadContext& reading) {
  const bool launcher_works = spec["runLauncherAsWorker"].boolean();
  Doc& replica_specs = part_of(spec, key, reading);
  std::vector<RoleTemplate> roles;
  for (const auto& [type, written] : replica_specs.members()) {
    const std::string role = to_lower(type);
    roles.push_back({.role = role,
                     .pod_template = &part_of(*replica_specs.find(type), "template", reading),
                     .pods = count_in(reading, written, "replicas", 1),
                     .first_index = launcher_works && role == "worker" ? 1 : 0});
  }
  return roles;
}

const char* owner_label_of(const std::string& kind) {
  if (kind == "JobSet") return kJobSetLabel;
  if (kind == "LeaderWorkerSet") return kLwsNameLabel;
  return kind == "Job" ? kJobNameLabel : kKubeflowJobLabel;
}

/// `job` counts the copies of all roles so far.
Doc made_pod(const Doc& object, const RoleTemplate& role, int64_t copy, int64_t job, int64_t pod) {
  const std::string kind = object["kind"].text();
  const std::string owner = object["metadata"]["name"].text();
  const std::string index = std::to_string(role.first_index + pod);
  Doc labels = (*role.pod_template)["metadata"]["labels"];
  labels.set(owner_label_of(kind), owner);
  std::string name;
  if (kind == "LeaderWorkerSet") {
    name = index == "0" ? fmt::format("{}-{}", owner, copy) : fmt::format("{}-{}-{}", owner, copy, index);
    labels.set(kLwsGroupLabel, std::to_string(copy));
    labels.set(kLwsWorkerLabel, index);
  } else if (kind.starts_with("Job")) {
    const std::string job_name = kind == "Job" ? owner : fmt::format("{}-{}-{}", owner, role.role, copy);
    name = fmt::format("{}-{}", job_name, index);
    for (const char* key : {kJobNameLabel, "job-name"}) labels.set(key, job_name);
    labels.set(kCompletionIndexKey, index);
    if (kind == "JobSet") {
      labels.set(kJobSetRoleLabel, role.role);
      labels.set(kJobSetJobIndexLabel, std::to_string(copy));
      labels.set(kJobSetIndexLabel, std::to_string(job));
    }
  } else {
    name = role.role == "launcher" ? owner + "-launcher" : fmt::format("{}-{}-{}", owner, role.role, pod);
    labels.set(kReplicaTypeLabel, role.role);
    labels.set(kReplicaIndexLabel, index);
  }
  Doc made = Doc::object(
      {{"metadata", Doc::object({{"name", name},
                                 {"labels", std::move(labels)},
                                 {"annotations", (*role.pod_template)["metadata"]["annotations"]}})},
       {"spec", (*role.pod_template)["spec"]}});
  made.set_line(role.pod_template->line());
  return made;
}

void inherit_annotations(Doc& pod, const Doc& annotations) {
  Doc own = pod["metadata"]["annotations"];
  for (const auto& [key, value] : annotations.members()) {
    if (!own.has(key) && !key.starts_with("kubectl.")) own.set(key, value);
  }
  pod.find("metadata")->set("annotations", std::move(own));
}

std::vector<Doc> made_pods(const Doc& object, const std::vector<RoleTemplate>& roles) {
  std::vector<Doc> pods;
  int64_t job = 0;
  for (const RoleTemplate& role : roles) {
    check_pod_count(std::ssize(pods) + role.copies * role.pods);
    for (int64_t copy = 0; copy < role.copies; ++copy, ++job) {
      for (int64_t pod = 0; pod < role.pods; ++pod) pods.push_back(made_pod(object, role, copy, job, pod));
    }
  }
  for (Doc& pod : pods) {
    const std::string node = pod["spec"]["nodeName"].text();
    if (node.empty()) continue;
    pod.find("spec")->erase("nodeName");
    pod.find("spec")->set(kPinnedNodeKey, node);
  }
  return pods;
}

ControlledPods running_pods(const Doc& object, std::vector<Doc> made, const ReadContext& reading) {
  ControlledPods pods;
  std::set<std::string> hosts;
  for (const Doc* pod : live_pods(reading, namespace_for(object, reading))) {
    if ((*pod)["metadata"]["labels"][owner_label_of(object["kind"].text())].text() !=
        object["metadata"]["name"].text())
      continue;
    pods.present.push_back(*pod);
    hosts.insert(host_of_pod(*pod));
  }
  const size_t size = made.size();
  std::erase_if(made, [&](const Doc& pod) { return hosts.contains(host_of_pod(pod)); });
  if (made.size() + hosts.size() == size) {
    pods.absent = std::move(made);
  } else {
    // The pods' names do not tell which are absent, but their number tells whether any is.
    for (Doc& pod : pods.present)
      inherit_annotations(pod, Doc::object({{scheduling::kGangSizeAnnotation, std::to_string(size)}}));
  }
  return pods;
}

}  // namespace

const Strings& controller_kinds() {
  static const Strings kinds = {"JobSet", "Job", "LeaderWorkerSet", "PyTorchJob", "MPIJob"};
  return kinds;
}

std::vector<RoleTemplate> role_templates(Doc& object, const ReadContext& reading) {
  const std::string kind = object["kind"].text();
  Doc& spec = part_of(object, "spec", reading);
  if (kind == "Job") return {job_role("pod", spec, reading)};
  if (kind == "JobSet") return job_set_roles(spec, reading);
  if (kind == "LeaderWorkerSet") return leader_worker_roles(spec, reading);
  return kubeflow_roles(spec, kind == "MPIJob" ? "mpiReplicaSpecs" : "pytorchReplicaSpecs", reading);
}

ControlledPods pods_of_controller(Doc object, const ReadContext& reading) {
  const std::vector<RoleTemplate> roles = role_templates(object, reading);
  ControlledPods pods{made_pods(object, roles)};
  if (reading.running != nullptr) pods = running_pods(object, std::move(pods.present), reading);
  for (std::vector<Doc>* some : {&pods.present, &pods.absent}) {
    for (Doc& pod : *some) {
      // A LeaderWorkerSet with one template makes its leaders from that too.
      const auto role =
          roles.size() == 1 ? roles.begin() : std::ranges::find(roles, role_of_pod(pod), &RoleTemplate::role);
      if (role != roles.end()) {
        pod.find("metadata")->set(kTemplateKey, role->role);
        inherit_annotations(pod, (*role->pod_template)["metadata"]["annotations"]);
        inherit_annotations(pod, role->annotations);
      }
      inherit_annotations(pod, object["metadata"]["annotations"]);
      if (const int64_t slots = object["spec"]["slotsPerWorker"].integer(); slots > 0)
        pod.find("metadata")->set(kSlotsKey, slots);
      pod.find("metadata")->set("namespace", namespace_for(object, reading));
    }
  }
  return pods;
}

}  // namespace muster::placement
