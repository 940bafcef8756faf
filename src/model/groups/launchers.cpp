#include "model/groups/launchers.h"

#include <fmt/format.h>

#include <algorithm>

#include "model/groups/launcher_keys.h"
#include "model/groups/layout.h"

namespace muster {
namespace {

using Gang = std::optional<Membership>;

Doc controller_reference(const Doc& object) {
  for (const Doc& owner : object["metadata"]["ownerReferences"].items()) {
    if (owner["controller"].boolean()) return owner;
  }
  return {};
}

/// What each launcher's reader looks at.
struct LaunchedPod {
  const Doc& pod;
  const Rendezvous& rendezvous;
  const ObjectLookup& lookup;
  Doc controller = controller_reference(pod);

  /// A label, or else an annotation: launchers have moved their indices from one to the other.
  std::optional<std::string> mark(const std::string& key) const {
    const Doc* value = pod["metadata"]["labels"].find(key);
    if (value == nullptr) value = pod["metadata"]["annotations"].find(key);
    return value == nullptr ? std::nullopt : std::optional(value->text());
  }
  std::optional<int> number(const std::string& key) const { return small_count(mark(key)); }
  /// A StatefulSet's pod ends in its number.
  std::optional<int> ordinal() const {
    const std::string name = pod["metadata"]["name"].text();
    return small_count(name.substr(name.rfind('-') + 1));
  }
  Doc read_controller(const char* plural) const {
    return lookup(
        {controller["apiVersion"].text(), plural, controller["name"].text(), controller["uid"].text()});
  }

  /// The gang of the pods that share these labels.
  Membership gang(const char* launcher, std::string name, const Strings& labels) const {
    Strings terms;
    for (const std::string& label : labels) terms.push_back(label + "=" + mark(label).value_or(""));
    std::string id = fmt::format("{}/{}", launcher, name);
    return {.launcher = launcher,
            .name = std::move(name),
            .id = std::move(id),
            .selector = join(terms, ","),
            .owner = controller};
  }
};

void set_size(Membership& gang, int64_t size, std::string_view where) {
  if (size >= 1 && size <= kMaxWorldSize) {
    gang.size = static_cast<int>(size);
  } else {
    gang.obstacle = fmt::format("the size of the gang {} cannot be read from {}", gang.name, where);
  }
}

int64_t replicas_of(const Doc& role) {
  return role.is_null() ? 0 : std::clamp<int64_t>(role["replicas"].integer(1), 0, kMaxWorldSize);
}

/// One replicated job, whose Jobs follow each other in rank.
void widen_to_job_set(const LaunchedPod& pod, const Doc& job, Membership& gang) {
  const std::string prefix = "jobset.sigs.k8s.io/";
  const std::string set = pod.mark(kJobSetLabel).value_or("");
  const std::string role = pod.mark(kJobSetRoleLabel).value_or("");
  const int64_t jobs = pod.number(prefix + "replicatedjob-replicas").value_or(1);
  const int64_t job_index = pod.number(kJobSetJobIndexLabel).value_or(0);
  const bool trainer = role == "node" && pod.rendezvous.nodes.has_value();
  const bool world_per_job = jobs > 1 && pod.rendezvous.node_count() == gang.size;
  Membership wide = pod.gang(trainer ? "TrainJob" : "JobSet",
                             set + "-" + role + (world_per_job ? fmt::format("-{}", job_index) : ""),
                             {kJobSetLabel, kJobSetRoleLabel});
  if (const Doc owner = controller_reference(job); !owner.is_null()) wide.owner = owner;
  // A set "a-b" with a job "c" is not a set "a" with a job "b-c".
  wide.id += "/" + set;
  wide.restarts = pod.number(prefix + "restart-attempt").value_or(0);
  wide.obstacle = gang.obstacle;
  wide.source = "the JobSet's job and completion indices";
  set_size(wide, (world_per_job ? 1 : jobs) * gang.size, "its Jobs");
  const int64_t before = world_per_job ? 0 : std::min<int64_t>(job_index * gang.size, kMaxWorldSize);
  wide.index = gang.index ? std::optional(static_cast<int>(before) + *gang.index) : std::nullopt;
  gang = std::move(wide);
}

Gang batch_job_gang(const LaunchedPod& pod) {
  if (pod.controller["apiVersion"].text() != "batch/v1") return std::nullopt;
  Membership gang = pod.gang("Job", pod.controller["name"].text(), {});
  gang.id += "/" + pod.controller["uid"].text();
  gang.selector = "job-name=" + gang.name;
  gang.index = pod.number(kCompletionIndexKey);
  gang.source = "the Job's completion indices";
  if (!gang.index && !pod.rendezvous.nodes) return std::nullopt;

  const Doc job = pod.read_controller("jobs");
  const int64_t at_once = job["spec"]["parallelism"].integer(job.is_null() ? 0 : 1);
  const int64_t in_all = job["spec"]["completions"].integer(at_once);
  // Pods that take turns cannot be talking to each other.
  if (at_once < in_all) return std::nullopt;
  set_size(gang, in_all, "its Job");
  if (pod.mark(kJobSetLabel)) widen_to_job_set(pod, job, gang);
  return gang;
}

Gang pytorch_job_gang(const LaunchedPod& pod) {
  if (pod.controller["kind"].text() != "PyTorchJob") return std::nullopt;
  Membership gang = pod.gang("PyTorchJob", pod.controller["name"].text(), {kKubeflowJobLabel});
  gang.id += "/" + pod.controller["uid"].text();
  gang.source = "the PyTorchJob's replica indices, the master first";
  const Doc job = pod.read_controller("pytorchjobs");
  const Doc& roles = job["spec"]["pytorchReplicaSpecs"];
  const int64_t masters = replicas_of(roles["Master"]);
  set_size(gang, masters + replicas_of(roles["Worker"]), "its PyTorchJob");
  gang.index = pod.number(kReplicaIndexLabel);
  if (gang.index && to_lower(pod.mark(kReplicaTypeLabel).value_or("")) == "worker")
    *gang.index += static_cast<int>(masters);
  if (masters == 0 && !pod.rendezvous.node_rank)
    gang.order_unknown = "a PyTorchJob without a master gives its workers no ranks";
  return gang;
}

/// With runLauncherAsWorker the launcher has index 0, and the workers' labels already start at 1.
Gang mpi_job_gang(const LaunchedPod& pod) {
  if (pod.mark("training.kubeflow.org/operator-name") != "mpi-operator") return std::nullopt;
  Membership gang = pod.gang("MPIJob", pod.mark(kKubeflowJobLabel).value_or(""), {kKubeflowJobLabel});
  gang.source = "the MPIJob's replica indices, which order its host file";
  const Doc job = pod.lookup({"kubeflow.org/v2beta1", "mpijobs", gang.name});
  const Doc& spec = job["spec"];
  const bool launcher_works = spec["runLauncherAsWorker"].boolean();
  const bool is_launcher = pod.mark(kKubeflowRoleLabel) == "launcher";
  if (is_launcher && !launcher_works) return Membership();
  set_size(gang, replicas_of(spec["mpiReplicaSpecs"]["Worker"]) + (launcher_works ? 1 : 0), "its MPIJob");
  gang.index = is_launcher ? 0 : pod.number(kReplicaIndexLabel);
  if (spec["slotsPerWorker"].integer() > 0) gang.processes = small_count(spec["slotsPerWorker"].text());
  if (launcher_works && spec["launcherCreationPolicy"].text() == "WaitForWorkersReady")
    gang.obstacle = "the launcher holds ranks, and is created only once the workers are ready";
  return gang;
}

/// Its own webhook, which may run after ours, copies the ordinals into the labels.
Gang leader_worker_gang(const LaunchedPod& pod) {
  const std::optional<std::string> set = pod.mark(kLwsNameLabel);
  if (!set) return std::nullopt;
  const auto or_ordinal = [&](const char* label) {
    return pod.mark(label) ? pod.number(label) : pod.ordinal();
  };
  Membership gang = pod.gang(
      "LeaderWorkerSet", fmt::format("{}-{}", *set, or_ordinal(kLwsGroupLabel).value_or(0)), {kLwsNameLabel});
  gang.index = or_ordinal(kLwsWorkerLabel);
  gang.source = "the LeaderWorkerSet's worker indices, the leader first";
  set_size(gang, pod.number(kLwsSizeAnnotation).value_or(0),
           std::string("its annotation ") + kLwsSizeAnnotation);
  if (gang.index == 0 && gang.size > 1 &&
      pod.lookup({"leaderworkerset.x-k8s.io/v1", "leaderworkersets", *set})["spec"]["startupPolicy"].text() ==
          "LeaderReady")
    gang.obstacle = "its workers are created only once this leader is ready";
  return gang;
}

/// One replica of a scaling group is one engine. A clique outside any is as a rule a set of servers that have
/// nothing to do with each other.
Gang grove_gang(const LaunchedPod& pod) {
  constexpr const char* kVersion = "grove.io/v1alpha1";
  const std::optional<std::string> clique = pod.mark(kGroveCliqueLabel);
  if (!clique) return std::nullopt;
  const std::optional<std::string> group = pod.mark(kGroveGroupLabel);
  const auto replicas = [&](const std::string& name) {
    const Doc object = pod.lookup({kVersion, "podcliques", name});
    return object.is_null() ? -1 : replicas_of(object["spec"]);
  };
  if (!group && !pod.rendezvous.nodes && !declares_layout(pod.pod)) return Membership();

  Membership gang = group ? pod.gang("Grove", *group + "-" + pod.mark(kGroveGroupReplicaLabel).value_or("0"),
                                     {kGroveGroupLabel, kGroveGroupReplicaLabel})
                          : pod.gang("Grove", *clique, {kGroveCliqueLabel});
  gang.index = pod.number(kGrovePodIndexLabel);
  gang.source = "Grove's pod indices, clique by clique";
  int64_t size = group ? 0 : replicas(*clique);
  const Doc scaling = group ? pod.lookup({kVersion, "podcliquescalinggroups", *group}) : Doc();
  // Its cliques are made one after another, but the set's template has them all from the start.
  const Doc set =
      group ? pod.lookup({kVersion, "podcliquesets", pod.mark(kGroveSetLabel).value_or("")}) : Doc();
  for (const Doc& role : scaling["spec"]["cliqueNames"].items()) {
    if (gang.name + "-" + role.text() == *clique && gang.index) *gang.index += static_cast<int>(size);
    for (const Doc& entry : set["spec"]["template"]["cliques"].items()) {
      if (entry["name"] == role)
        size = std::min<int64_t>(size + replicas_of(entry["spec"]), kMaxWorldSize + 1);
    }
  }
  set_size(gang, size, group ? "its PodCliqueScalingGroup and PodCliqueSet" : "its PodClique");
  return gang;
}

Gang plain_gang(const LaunchedPod& pod) {
  const Doc& metadata = pod.pod["metadata"];
  if (!metadata["labels"].has(kPlainGangLabel) || metadata["annotations"].has(kEnrolledAnnotation))
    return std::nullopt;
  Membership gang = pod.gang("Gang", pod.mark(kPlainGangLabel).value_or(""), {kPlainGangLabel});
  gang.index = pod.number(kNodeRankKey);
  gang.source = fmt::format("the pods' {}", kNodeRankKey);
  set_size(gang, pod.number(kPlainGangSize).value_or(0), fmt::format("its annotation {}", kPlainGangSize));
  return gang;
}

}  // namespace

std::optional<Membership> gang_by_launcher(const Doc& pod, const Rendezvous& rendezvous,
                                           const ObjectLookup& lookup) {
  const LaunchedPod launched{pod, rendezvous, lookup};
  for (const auto reader :
       {grove_gang, leader_worker_gang, pytorch_job_gang, mpi_job_gang, batch_job_gang, plain_gang}) {
    if (Gang gang = reader(launched)) return gang->alone() ? std::nullopt : gang;
  }
  return std::nullopt;
}

}  // namespace muster
