#include "backends/kubernetes/blueprint.h"

#include <fmt/core.h>

#include "backends/common/bare_command.h"
#include "backends/kubernetes/kueue.h"
#include "backends/kubernetes/pod_builder.h"
#include "base/error.h"
#include "clients/kube/object.h"
#include "model/groups/launcher_keys.h"
#include "node/agent/pod_verbs.h"
#include "node/agent/rules.h"

namespace muster::kubernetes {
namespace {

constexpr const char* kKernelLog = "/dev/kmsg";

std::string staged_probe() { return std::string(kPodProbeFolder) + "/muster-probe"; }

/// The ranks see their pods' variables, so none has to be passed with -x.
Strings under_mpirun(const Command& command, size_t nodes) {
  Strings words = {staged_probe(),
                   "mpi",
                   std::to_string(command.ranks_per_node),
                   command.mpirun.empty() ? "mpirun" : command.mpirun,
                   "--allow-run-as-root",
                   "-np",
                   std::to_string(nodes * command.ranks_per_node)};
  words.insert(words.end(), command.mpi_args.begin(), command.mpi_args.end());
  words.insert(words.end(), command.words.begin(), command.words.end());
  return words;
}

}  // namespace

std::vector<Doc> Blueprint::objects() const {
  std::vector<Doc> all = shared;
  if (!compute_domain.is_null()) all.push_back(compute_domain);
  all.push_back(job);
  all.insert(all.end(), attached.begin(), attached.end());
  return all;
}

Blueprint workload_blueprint(const RunScope& site, const Launch& launch, const std::string& secret) {
  const Command& command = *launch.command;
  const Cohort& cohort = *launch.cohort;
  const size_t count = launch.nodes.size();
  if (command.image.empty()) throw CouldNotTest("the workload names no image to run in");
  const bool mpi = command.launch == LaunchKind::kMpi;
  const bool tells_peers =
      mpi || (count > 1 && (command.launch == LaunchKind::kTorch || !site.probe_image.empty()));

  PodBuilder pod(site, cohort, site.name_for(launch.job, launch.attempt), count);
  pod.run(command.image, mpi ? under_mpirun(command, count) : command.words);
  Environment env = command.env;
  env["MUSTER_RUN"] = site.prefix;
  env["MUSTER_JOB"] = launch.job;
  Environment group = group_variables(launch, "127.0.0.1");
  // A pod has its ports to itself.
  if (group.contains("PET_MASTER_PORT") && !cohort.workload.pod["hostNetwork"].boolean())
    group["PET_MASTER_PORT"] = "29500";
  if (count > 1) group.erase("PET_MASTER_ADDR");
  env.merge(group);
  const std::string rank =
      annotation_field(is_under_kueue(site, cohort) ? kRankAnnotation : kCompletionIndexKey);
  pod.set_variable_from("MUSTER_NODE_RANK", rank);
  if (env.contains("PET_NNODES") && !env.contains("PET_NODE_RANK"))
    pod.set_variable_from("PET_NODE_RANK", rank);
  const bool names_first_peer = tells_peers && !mpi && !env.contains("PET_MASTER_ADDR");
  if (names_first_peer) pod.set_variable_from("PET_MASTER_ADDR", annotation_field(kFirstPeerAnnotation));
  const bool checkpoints = cohort.settings.training.checkpoints;
  if (checkpoints) env.emplace("MUSTER_CHECKPOINT_DIR", "/checkpoints");
  for (const auto& [name, value] : env) pod.set_variable(name, value);

  pod.add_users_parts(cohort.workload.pod);
  pod.mount_config(command.config);
  if (checkpoints) pod.mount_checkpoints(env["MUSTER_CHECKPOINT_DIR"]);
  if (tells_peers || contains(command.words, staged_probe())) pod.stage_probe(tells_peers);
  if (names_first_peer) pod.let_peers_reach_variables();
  if (mpi) pod.mount_secret(secret);
  return std::move(pod).finish(count == 1 ? launch.nodes[0] : "");
}

Blueprint agent_blueprint(const RunScope& site, const Cohort& cohort, const std::string& name, size_t count,
                          const std::string& address, const std::string& secret) {
  PodBuilder pod(site, cohort, name, count);
  pod.run(cohort.workload.image.empty() ? site.probe_image : cohort.workload.image,
          {staged_probe(), "agent", "--connect", address, "--secret-file",
           fmt::format("{}/{}", kPodSecretFolder, kPodFile), "--node"});
  kube::at(pod.container(), {"command"}).push("$(MUSTER_NODE)");
  // An agent's last words say why it could not start.
  pod.container().set("terminationMessagePolicy", "FallbackToLogsOnError");
  // Variables that an agent passes on are sent with each test instead.
  for (const auto& [variable, value] : make_command(cohort.workload, {}).env) {
    if (!agent_passes_on(variable, value)) pod.set_variable(variable, value);
  }
  pod.add_users_parts(cohort.workload.pod);
  pod.stage_probe(false);
  pod.mount_secret(secret);
  Blueprint blueprint = std::move(pod).finish();
  // Most hosts let only root read the kernel's log.
  if (contains(cohort.resources.host_paths, kKernelLog))
    kube::at(blueprint.job, {"spec", "template", "spec", "securityContext", "runAsUser"}) = 0;
  return blueprint;
}

Cohort counter_readers(const RunScope& site, const Cohort& cohort) {
  Cohort readers{.domains = cohort.domains,
                 .workload = {.launch = LaunchKind::kProbe, .device = DeviceKind::kCpu},
                 .settings = {.pod = {.image_pull_secrets = cohort.settings.pod.image_pull_secrets,
                                      .tolerations = cohort.settings.pod.tolerations}},
                 .retest = cohort.retest};
  if (!site.privileged) return readers;
  // NVIDIA's runtime then shows the pod GPUs that it was not given. Xids are in the kernel's log.
  readers.workload.env = {{"NVIDIA_VISIBLE_DEVICES", "all"}, {"NVIDIA_DRIVER_CAPABILITIES", "utility"}};
  readers.resources.host_paths = {kKernelLog};
  return readers;
}

Strings check_cohort(const RunScope& site, const Cohort& cohort) {
  if (cohort.workload.launch == LaunchKind::kProbe) {
    agent_blueprint(site, cohort, "check", 1, "", "");
  } else {
    Strings nodes = cohort.domains[0].nodes;
    const bool alone = cohort.nodes_per_job == 1 || cohort.settings.scale == Scale::kIntraNode;
    nodes.resize(std::min<size_t>(nodes.size(), alone ? 1 : 2));
    const auto command = std::make_shared<Command>(make_command(cohort.workload, {}));
    workload_blueprint(site, {.job = "check", .nodes = nodes, .command = command, .cohort = &cohort}, "");
  }
  Strings doubts;
  if (cohort.settings.mnnvl && !site.compute_domains)
    doubts.emplace_back(
        "the cluster has no ComputeDomains, so NVLink between nodes works only if the hosts run IMEX");
  if (!cohort.fabric.empty() && cohort.workload.device != DeviceKind::kCpu && !site.privileged) {
    doubts.emplace_back(
        "the pods lack IPC_LOCK in this unprivileged namespace, so RDMA works only if the runtime lifts the "
        "limit on locked memory");
  }
  return doubts;
}

}  // namespace muster::kubernetes
