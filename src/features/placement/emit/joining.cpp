#include "features/placement/emit/joining.h"

#include <fmt/core.h>

#include <algorithm>

#include "features/placement/read/controllers.h"
#include "formats/doc/fields.h"
#include "formats/doc/merge.h"
#include "model/groups/launcher_keys.h"
#include "model/scheduling/gate_contract.h"

namespace muster::placement {
namespace {

/// Of a pod or a template.
void join_group(Doc& pod, const GroupMetadata& member, const std::string& scheduler_name) {
  Doc metadata = pod["metadata"].is_object() ? pod["metadata"] : Doc::object();
  Doc spec = pod["spec"];
  if (!member.labels.empty()) merge_into(metadata, Doc::object({{"labels", to_doc(member.labels)}}));
  if (!member.annotations.empty())
    merge_into(metadata, Doc::object({{"annotations", to_doc(member.annotations)}}));
  if (!contains(spec["schedulerName"].text(), scheduler_name.substr(0, scheduler_name.find('-'))))
    spec.set("schedulerName", scheduler_name);
  leave_gate(metadata, spec);
  pod.set("metadata", std::move(metadata));
  pod.set("spec", std::move(spec));
}

/// False if the pods of some template differ.
bool join_templates(const GangSpec& workload, const Emission& emission, const std::string& scheduler_name,
                    Doc& manifest) {
  // Grove's operator makes the groups of a PodCliqueSet itself.
  if (!contains(controller_kinds(), workload.kind)) return false;
  const std::vector<RoleTemplate> roles = role_templates(manifest, {});
  for (const RoleTemplate& role : roles) {
    const GroupMetadata* shared = nullptr;
    for (size_t pod = 0; pod < workload.pods.size(); ++pod) {
      if (roles.size() > 1 && workload.pods[pod].role != role.role) continue;
      if (shared != nullptr && *shared != emission.members[pod]) return false;
      shared = &emission.members[pod];
    }
    if (shared != nullptr) join_group(*role.pod_template, *shared, scheduler_name);
  }
  return true;
}

/// As the controllers of a Job or JobSet would make it from the template `model`.
Doc pod_of_job(const GangSpec& workload, const WorkloadPod& pod, const Doc& model) {
  const std::string index = pod.labels.at(kCompletionIndexKey);
  Doc annotations = model["metadata"]["annotations"];
  // Programs read their indexes from either.
  for (const auto& [key, value] : pod.labels) {
    if (key == kCompletionIndexKey || key.starts_with("jobset.sigs.k8s.io/")) annotations.set(key, value);
  }
  Doc spec = model["spec"];
  spec.set("hostname", pod.name);
  for (const char* list : {"initContainers", "containers"}) {
    Doc::Array containers = spec[list].items();
    for (Doc& container : containers) {
      Doc::Array env = container["env"].items();
      // First, so that others can refer to it.
      env.insert(env.begin(), Doc::object({{"name", "JOB_COMPLETION_INDEX"}, {"value", index}}));
      container.set("env", Doc::array(std::move(env)));
    }
    if (!containers.empty()) spec.set(list, Doc::array(std::move(containers)));
  }
  const Doc metadata = Doc::object({{"name", pod.name},
                                    {"namespace", workload.ns},
                                    {"labels", to_doc(pod.labels)},
                                    {"annotations", annotations}});
  return Doc::object(
      {{"apiVersion", "v1"}, {"kind", "Pod"}, {"metadata", metadata}, {"spec", std::move(spec)}});
}

/// A JobSet's pods find each other as HOST.SUBDOMAIN.
Doc service_of_job_set(const GangSpec& workload, const std::string& subdomain) {
  const Doc spec = Doc::object({{"clusterIP", "None"},
                                {"publishNotReadyAddresses", true},
                                {"selector", Doc::object({{kJobSetLabel, workload.name}})}});
  return Doc::object({{"apiVersion", "v1"},
                      {"kind", "Service"},
                      {"metadata", Doc::object({{"name", subdomain}, {"namespace", workload.ns}})},
                      {"spec", spec}});
}

void add_pods_of_jobs(const GangSpec& workload, Doc manifest, const std::string& scheduler_name,
                      Emission& emission) {
  emission.warnings.push_back(
      fmt::format("the {} is printed as pods, since a template cannot say which group each joins; one that "
                  "fails is not replaced",
                  workload.kind));
  const std::string given = manifest["spec"]["network"]["subdomain"].text();
  const std::string subdomain = workload.kind != "JobSet" ? "" : given.empty() ? workload.name : given;
  if (!subdomain.empty()) emission.objects.push_back(service_of_job_set(workload, subdomain));
  const std::vector<RoleTemplate> roles = role_templates(manifest, {});
  for (size_t index = 0; index < workload.pods.size(); ++index) {
    const WorkloadPod& pod = workload.pods[index];
    const auto role = std::ranges::find(roles, pod.role, &RoleTemplate::role);
    Doc& made = emission.objects.emplace_back(
        pod_of_job(workload, pod, *(role == roles.end() ? roles[0] : *role).pod_template));
    if (!subdomain.empty()) made.find("spec")->set("subdomain", subdomain);
    join_group(made, emission.members[index], scheduler_name);
  }
}

}  // namespace

void leave_gate(Doc& metadata, Doc& spec) {
  if (Doc* labels = metadata.find("labels")) labels->erase(scheduling::kOptInLabel);
  Doc::Array gates = spec["schedulingGates"].items();
  std::erase_if(gates, [](const Doc& gate) { return gate["name"].text() == scheduling::kPlacementGate; });
  gates.empty() ? spec.erase("schedulingGates")
                : void(spec.set("schedulingGates", Doc::array(std::move(gates))));
}

void add_joined_workload(const GangSpec& workload, const Doc* manifest, const std::vector<Doc>& pods,
                         const std::string& scheduler_name, Emission& emission) {
  // A PodGang refers to its pods by name, and a controller adds letters of its own to theirs.
  const bool by_name = emission.objects.back()["kind"].text() == "PodGang";
  if (Doc joined = manifest != nullptr ? *manifest : Doc();
      manifest != nullptr && !by_name && join_templates(workload, emission, scheduler_name, joined)) {
    merge_into(joined, Doc::object({{"metadata", Doc::object({{"namespace", workload.ns}})}}));
    emission.objects.push_back(std::move(joined));
    return;
  }
  if (manifest != nullptr && workload.kind.starts_with("Job"))
    return add_pods_of_jobs(workload, *manifest, scheduler_name, emission);
  if (manifest != nullptr) {
    emission.warnings.push_back(fmt::format(
        "the {} itself is not printed, since its templates cannot say which group each pod joins; "
        "-o json lists the labels and annotations that each pod needs, beside schedulerName: {}",
        workload.kind, scheduler_name));
    return;
  }
  for (size_t index = 0; index < workload.pods.size(); ++index) {
    const auto given = std::ranges::find_if(pods, [&](const Doc& object) {
      return object["kind"].text() == "Pod" && object["metadata"]["name"].text() == workload.pods[index].name;
    });
    if (given != pods.end())
      join_group(emission.objects.emplace_back(*given), emission.members[index], scheduler_name);
  }
}

}  // namespace muster::placement
