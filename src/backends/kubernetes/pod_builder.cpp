#include "backends/kubernetes/pod_builder.h"

#include <fmt/core.h>

#include <algorithm>

#include "backends/kubernetes/gang_scheduling.h"
#include "backends/kubernetes/kueue.h"
#include "backends/kubernetes/rights.h"
#include "base/error.h"
#include "base/random.h"
#include "clients/kube/object.h"
#include "formats/doc/fields.h"
#include "formats/doc/merge.h"
#include "formats/doc/write.h"
#include "model/groups/membership.h"
#include "node/agent/pod_verbs.h"

namespace muster::kubernetes {
namespace {

using kube::at;

std::string without_expansion(std::string_view text) {
  std::string escaped;
  for (size_t i = 0; i < text.size(); ++i) {
    escaped += text[i];
    const std::string_view next = text.substr(i + 1, 1);
    if (text[i] == '$' && (next == "(" || next == "$")) escaped += '$';
  }
  return escaped;
}

Doc field_reference(const std::string& field) { return Doc::object({{"fieldPath", field}}); }

Doc volume_mount(const std::string& volume, const std::string& path) {
  return Doc::object({{"name", volume}, {"mountPath", path}});
}

}  // namespace

std::string annotation_field(const std::string& annotation) {
  return fmt::format("metadata.annotations['{}']", annotation);
}

PodBuilder::PodBuilder(const RunScope& site, const Cohort& cohort, std::string name, size_t count)
    : site_(site),
      cohort_(cohort),
      name_(std::move(name)),
      count_(count),
      pod_(Doc::object({{"restartPolicy", "Never"},
                        {"automountServiceAccountToken", false},
                        {"enableServiceLinks", false},
                        {"terminationGracePeriodSeconds", 10}})),
      container_(Doc::object({{"name", kWorkloadContainer}})) {
  if (!cohort.settings.pod.image_pull_secrets.is_null())
    pod_.set("imagePullSecrets", cohort.settings.pod.image_pull_secrets);
  if (site.restricted) {
    pod_.set("securityContext", Doc::object({{"runAsNonRoot", true},
                                             {"runAsUser", 65532},
                                             {"seccompProfile", Doc::object({{"type", "RuntimeDefault"}})}}));
  }
  add_tolerations();
  set_variable_from("MUSTER_NODE", "spec.nodeName");
}

void PodBuilder::run(const std::string& image, const Strings& words) {
  container_.set("image", image);
  Doc& command = container_.set("command", Doc::array());
  for (const std::string& word : words) command.push(without_expansion(word));
}

void PodBuilder::set_variable(const std::string& name, const std::string& value) {
  at(container_, {"env"}).push(Doc::object({{"name", name}, {"value", without_expansion(value)}}));
}

void PodBuilder::set_variable_from(const std::string& name, const std::string& field) {
  at(container_, {"env"})
      .push(
          Doc::object({{"name", name}, {"valueFrom", Doc::object({{"fieldRef", field_reference(field)}})}}));
}

void PodBuilder::mount(const std::string& volume, const std::string& path, Doc source) {
  const auto taken = [&](const Doc& mounted) {
    return mounted["mountPath"].text() == path || mounted["mountPath"].text() == path + "/";
  };
  if (std::ranges::any_of(container_["volumeMounts"].items(), taken)) return;
  source.set("name", volume);
  at(pod_, {"volumes"}).push(std::move(source));
  at(container_, {"volumeMounts"}).push(volume_mount(volume, path));
}

void PodBuilder::add_users_parts(const Doc& parts) {
  for (const char* list : {"volumes", "initContainers"}) {
    for (const Doc& item : parts[list].items()) at(pod_, {list}).push(item);
  }
  for (const char* list : {"volumeMounts", "env"}) {
    for (const Doc& item : parts[list].items()) at(container_, {list}).push(item);
  }
  for (const auto& [key, value] : parts["annotations"].members())
    at(metadata_, {"annotations", key}) = value.text();
  if (!parts["hostNetwork"].boolean()) return;
  pod_.set("hostNetwork", true);
  pod_.set("dnsPolicy", "ClusterFirstWithHostNet");
}

Doc PodBuilder::probe_container(const std::string& name, Strings arguments) const {
  const Doc amounts = Doc::object({{"cpu", "10m"}, {"memory", "32Mi"}});
  const Doc limits = Doc::object({{"cpu", "1"}, {"memory", "256Mi"}});
  arguments.insert(arguments.begin(), "muster-probe");
  return Doc::object({{"name", name},
                      {"image", site_.probe_image},
                      {"command", to_doc(arguments)},
                      {"resources", Doc::object({{"requests", amounts}, {"limits", limits}})},
                      {"securityContext", security_context()},
                      {"terminationMessagePolicy", "FallbackToLogsOnError"}});
}

void PodBuilder::stage_probe(bool await_peers) {
  if (site_.probe_image.empty()) {
    throw CouldNotTest(
        "only exec and single-node torch workloads can run, since the operator has no image with "
        "muster-probe: install it with the "
        "chart, or give it --probe-image");
  }
  Doc stage = probe_container(kStageContainer, {"stage", kPodProbeFolder});
  at(stage, {"volumeMounts"}).push(volume_mount("muster-probe", kPodProbeFolder));
  mount("muster-probe", kPodProbeFolder, Doc::object({{"emptyDir", Doc::object()}}));
  if (await_peers) {
    const Doc item =
        Doc::object({{"path", kPodFile}, {"fieldRef", field_reference(annotation_field(kPeersAnnotation))}});
    mount("muster-peers", kPodPeersFolder,
          Doc::object({{"downwardAPI", Doc::object({{"items", Doc::array({item})}})}}));
    at(stage, {"volumeMounts"}).push(volume_mount("muster-peers", kPodPeersFolder));
    at(stage, {"command"}).push(fmt::format("{}/{}", kPodPeersFolder, kPodFile));
    blueprint_.tells_peers = true;
  }
  at(pod_, {"initContainers"}).push(std::move(stage));
}

void PodBuilder::let_peers_reach_variables() {
  // A kubelet may start the container that follows the wait from a copy of the pod that is older than the
  // annotations, and so with empty variables. It takes a fresh copy for the one after that.
  at(pod_, {"initContainers"}).push(probe_container(kSettleContainer, {"--version"}));
}

void PodBuilder::mount_secret(const std::string& secret) {
  Doc& object = blueprint_.attached.emplace_back(site_.new_object(kube::kSecrets, name_));
  object.set("immutable", true);
  object.set("stringData", Doc::object({{kPodFile, secret}}));
  mount("muster-secret", kPodSecretFolder, Doc::object({{"secret", Doc::object({{"secretName", name_}})}}));
}

void PodBuilder::mount_config(const std::map<std::string, std::string>& files) {
  std::string name = cohort_.workload.pod["configMap"].text();
  if (name.empty() && files.empty()) return;
  if (name.empty()) {
    name = site_.name_for(fmt::format("config-{:x}", stable_hash(to_json(to_doc(files))) & 0xffffff));
    Doc& object = blueprint_.shared.emplace_back(site_.new_object(kube::kConfigMaps, name));
    object.set("immutable", true);
    object.set("data", to_doc(files));
  }
  mount("muster-config", "/config", Doc::object({{"configMap", Doc::object({{"name", name}})}}));
  set_variable("MUSTER_CONFIG_DIR", "/config");
}

void PodBuilder::mount_checkpoints(const std::string& path) {
  const PodOptions& options = cohort_.settings.pod;
  const std::string name = site_.name_for("checkpoints");
  const size_t mounts = container_["volumeMounts"].items().size();
  mount("muster-checkpoints", path,
        Doc::object({{"persistentVolumeClaim", Doc::object({{"claimName", name}})}}));
  if (container_["volumeMounts"].items().size() == mounts) return;
  Doc& claim = blueprint_.shared.emplace_back(site_.new_object(kube::kVolumeClaims, name));
  at(claim, {"spec", "accessModes"}).push("ReadWriteMany");
  at(claim, {"spec", "resources", "requests", "storage"}) = options.storage_size;
  if (options.storage_class) at(claim, {"spec", "storageClassName"}) = *options.storage_class;
}

void PodBuilder::add_tolerations() {
  const auto tolerate = [&](const Taint& taint) {
    Doc& toleration =
        at(pod_, {"tolerations"})
            .push(Doc::object({{"key", taint.key}, {"operator", taint.value.empty() ? "Exists" : "Equal"}}));
    if (!taint.value.empty()) toleration.set("value", taint.value);
    if (!taint.effect.empty()) toleration.set("effect", taint.effect);
  };
  // Clouds put this on every GPU node, to keep off the pods that did not mean to be there.
  tolerate({kGpuResource, "", "NoSchedule"});
  for (const Taint& taint : site_.taints) tolerate(taint);
  for (const Doc& toleration : cohort_.settings.pod.tolerations.items())
    at(pod_, {"tolerations"}).push(toleration);
}

void PodBuilder::add_claim(Doc claim) {
  at(container_, {"resources", "claims"}).push(Doc::object({{"name", claim["name"]}}));
  at(pod_, {"resourceClaims"}).push(std::move(claim));
}

Doc PodBuilder::security_context() const {
  if (!site_.restricted) return Doc::object();
  return Doc::object(
      {{"allowPrivilegeEscalation", false}, {"capabilities", Doc::object({{"drop", Doc::array({"ALL"})}})}});
}

void PodBuilder::add_devices() {
  const ResourceRequests& resources = cohort_.resources;
  const PodOptions& options = cohort_.settings.pod;
  container_.set("resources", Doc::object({{"requests", to_doc(resources.requests)},
                                           {"limits", to_doc(resources.limits)}}));
  container_.set("securityContext", security_context());
  // NCCL and MPI pass data between a node's ranks through it, and a container's own has 64 MiB.
  mount("muster-shm", "/dev/shm", Doc::object({{"emptyDir", Doc::object({{"medium", "Memory"}})}}));
  for (size_t i = 0; i < resources.host_paths.size(); ++i) {
    const std::string& path = resources.host_paths[i];
    mount(fmt::format("muster-host-{}", i), path, Doc::object({{"hostPath", Doc::object({{"path", path}})}}));
    at(container_, {"securityContext", "privileged"}) = true;
  }
  // RDMA pins its buffers.
  if (site_.privileged && !site_.restricted && cohort_.workload.device != DeviceKind::kCpu)
    at(container_, {"securityContext", "capabilities", "add"}).push("IPC_LOCK");

  Strings networks;
  for (const Doc& attachment : options.network_attachments.items())
    networks.push_back(attachment["network"].text());
  if (!networks.empty()) at(metadata_, {"annotations", kNetworksAnnotation}) = join(networks, ",");
  for (const Doc& claim : options.resource_claims.items()) add_claim(claim);
  if (site_.compute_domains && cohort_.settings.mnnvl && cohort_.gpus_per_node > 0) {
    Doc& domain = blueprint_.compute_domain = site_.new_object(kComputeDomains, name_);
    at(domain, {"spec", "numNodes"}) = count_;
    at(domain, {"spec", "channel", "resourceClaimTemplate", "name"}) = name_;
    add_claim(Doc::object({{"name", "muster-imex"}, {"resourceClaimTemplateName", name_}}));
  }
}

Blueprint PodBuilder::finish(const std::string& only_node) && {
  add_devices();
  pod_.set("containers", Doc::array({std::move(container_)}));
  Doc& job = blueprint_.job = site_.new_object(kube::kBatchJobs, name_);
  const Doc own_labels = job["metadata"]["labels"];
  for (const auto& [key, value] : cohort_.settings.pod.metadata["labels"].members())
    at(job, {"metadata", "labels", key}) = value.text();
  // Nothing is tried again, and one pod's failure leaves the others, and their logs, to muster.
  job.set("spec", Doc::object({{"completionMode", "Indexed"},
                               {"completions", count_},
                               {"parallelism", count_},
                               {"backoffLimitPerIndex", 0}}));
  at(job, {"spec", "template"}) =
      Doc::object({{"metadata", std::move(metadata_)}, {"spec", std::move(pod_)}});
  join_gang(site_, cohort_.settings.pod.gang_scheduler, blueprint_);
  blueprint_.under_kueue = is_under_kueue(site_, cohort_);
  merge_into(at(job, {"metadata", "labels"}), own_labels);
  Doc& pod = at(job, {"spec", "template"});
  merge_into(at(pod, {"metadata", "labels"}), own_labels);
  at(pod, {"metadata", "annotations", "cluster-autoscaler.kubernetes.io/safe-to-evict"}) = "false";
  // A check before the test would only hide from it the very faults that it is there to name.
  at(pod, {"metadata", "annotations", kPreflightAnnotation}) = "disabled";
  if (!only_node.empty() && blueprint_.attached.empty() && blueprint_.pinned_labels.empty()) {
    at(pod, {"spec", "affinity"}) = kube::affinity_to({only_node});
    if (blueprint_.under_kueue) at(pod, {"metadata", "annotations", kRankAnnotation}) = "0";
  } else {
    at(pod, {"spec", "schedulingGates"}).push(Doc::object({{"name", kPinGate}}));
  }
  if (!site_.privileged) refuse_privileges(pod, site_);
  return std::move(blueprint_);
}

}  // namespace muster::kubernetes
