// The objects that manifests become.

#include "backends/kubernetes/rights.h"
#include "operator/runs/planned.h"

namespace muster::test {
namespace {

const std::string kAllReduce = "categories: [{domain: communication, variant: nccl-all-reduce}]";
const std::string kPairOfExecs = "image: x, numNodes: 2, framework: {exec: {command: [x]}}";

TEST(Blueprint, NoObjectOfAJobGrowsWithItsGroup) {
  const Created small(kAllReduce, gpu_nodes(2));
  const Created large(kAllReduce, gpu_nodes(2000));
  EXPECT_EQ(large.job["spec"]["completions"].integer(), 2000);
  EXPECT_EQ(large.job["spec"]["completionMode"].text(), "Indexed");
  EXPECT_LT(to_json(large.objects).size(), to_json(small.objects).size() + 30);
}

// NVCRE PR #230 and #483: MPI workloads lost their variables, volumes, config, init containers and pull
// secrets.
TEST(Blueprint, EveryFrameworkGetsAllThatTheManifestGives) {
  for (const char* framework : {"mpi: {binary: x}", "torch: {script: x}", "exec: {command: [x]}"}) {
    SCOPED_TRACE(framework);
    const Created made(fmt::format("framework: {{{}}}, ", framework) + R"(image: x, numNodes: 2,
        env: [{name: MARK, value: m}, {name: TOKEN, valueFrom: {secretKeyRef: {name: s, key: k}}}],
        config: {inline: {a.txt: text}}, imagePullSecrets: [{name: pull}],
        volumes: [{name: data, persistentVolumeClaim: {claimName: c}}], volumeMounts: [{name: data, mountPath: /data}],
        initContainers: [{name: fetch, image: y}])",
                       gpu_nodes(2));
    EXPECT_EQ(made.variable("MARK")["value"].text(), "m");
    EXPECT_EQ(made.variable("TOKEN")["valueFrom"], yaml("secretKeyRef: {name: s, key: k}"));
    EXPECT_EQ(made.of_kind("ConfigMap")["data"], yaml("a.txt: text"));
    EXPECT_EQ(made.volume_at("/config")["configMap"]["name"], made.of_kind("ConfigMap")["metadata"]["name"]);
    EXPECT_EQ(made.volume_at("/data")["persistentVolumeClaim"]["claimName"].text(), "c");
    EXPECT_EQ(made.volume_at("/dev/shm")["emptyDir"]["medium"].text(), "Memory");
    EXPECT_EQ(made.pod["spec"]["initContainers"].items().at(0)["name"].text(), "fetch");
    EXPECT_EQ(made.pod["spec"]["imagePullSecrets"], yaml("[{name: pull}]"));
    EXPECT_EQ(made.container["resources"]["limits"], yaml("nvidia.com/gpu: '8'"));
  }
}

TEST(Blueprint, TorchrunIsToldItsRankAndItsFirstPod) {
  const Created made("image: x, numNodes: 2, framework: {torch: {script: t.py}}", gpu_nodes(2));
  EXPECT_EQ(made.container["command"], yaml("[torchrun, t.py]"));
  EXPECT_EQ(made.variable("PET_NNODES")["value"].text(), "2");
  EXPECT_EQ(made.variable("PET_NPROC_PER_NODE")["value"].text(), "8");
  EXPECT_THAT(to_json(made.variable("PET_NODE_RANK")), HasSubstr("job-completion-index"));
  EXPECT_THAT(to_json(made.variable("PET_MASTER_ADDR")), HasSubstr("muster.dev/first-peer"));
}

// Straight after the container that waits, a kubelet now and then leaves PET_MASTER_ADDR empty.
TEST(Blueprint, AContainerStandsBetweenTheWaitAndAWorkloadThatReadsItsFirstPodFromAVariable) {
  const auto init_containers = [](const char* framework) {
    const Created made(fmt::format("image: x, numNodes: 2, framework: {{{}}}", framework), gpu_nodes(2));
    Strings names;
    for (const Doc& container : made.pod["spec"]["initContainers"].items())
      names.push_back(container["name"].text());
    return join(names, " ");
  };
  EXPECT_EQ(init_containers("torch: {script: x}"), "muster-stage muster-settle");
  EXPECT_EQ(init_containers("exec: {command: [x]}"), "muster-stage muster-settle");
  EXPECT_EQ(init_containers("mpi: {binary: x}"), "muster-stage");
}

TEST(Blueprint, WithoutAProbeImageOnlyExecRuns) {
  kubernetes::RunScope site = team_site();
  site.probe_image.clear();
  EXPECT_FALSE(Created(kPairOfExecs, gpu_nodes(2), site).pod["spec"].has("initContainers"));
  EXPECT_THAT([&] { Created(kAllReduce, gpu_nodes(2), site); },
              testing::ThrowsMessage<CouldNotTest>(HasSubstr("--probe-image")));
}

// NVCRE #350: pods asked for NICs that no node had, or for a literal zero.
TEST(Blueprint, AsksOnlyForTheNicsThatNodesAdvertise) {
  const std::string with_nics = gpu_nodes(2, "NVIDIA-H100-80GB-HBM3", "nvidia.com/gpu: 8, rdma/ib: 4");
  EXPECT_EQ(Created(kAllReduce, with_nics).container["resources"]["limits"],
            yaml("{nvidia.com/gpu: '8', rdma/ib: '4'}"));
  EXPECT_EQ(Created(kAllReduce + ", mlnxPerNode: 0", with_nics).container["resources"]["limits"],
            yaml("nvidia.com/gpu: '8'"));
  EXPECT_EQ(Created(kAllReduce + ", mlnxPerNode: 8", gpu_nodes(2)).container["resources"]["limits"],
            yaml("nvidia.com/gpu: '8'"));
}

TEST(Blueprint, Gb200GetsAComputeDomainBesideItsOwnClaims) {
  const std::string trays = gpu_nodes(3, "NVIDIA-GB200", "nvidia.com/gpu: 4");
  for (const char* variant : {"nccl-all-reduce", "gpu-all-reduce"}) {
    const Created made(fmt::format("categories: [{{domain: communication, variant: {}}}], ", variant) +
                           "resourceClaims: [{name: nics, resourceClaimTemplateName: all-nics}]",
                       trays);
    const Doc domain = made.of_kind("ComputeDomain")["spec"];
    EXPECT_EQ(domain["numNodes"].integer(), 3);
    EXPECT_EQ(made.pod["spec"]["resourceClaims"].items().at(1)["resourceClaimTemplateName"],
              domain["channel"]["resourceClaimTemplate"]["name"]);
    EXPECT_EQ(made.container["resources"]["claims"], yaml("[{name: nics}, {name: muster-imex}]"));
    EXPECT_THAT(made.container["image"].text(), HasSubstr("pytorch"));
  }
  EXPECT_TRUE(Created(kAllReduce + ", enableMNNVL: false", trays).of_kind("ComputeDomain").is_null());
  EXPECT_TRUE(Created(kAllReduce, gpu_nodes(2)).of_kind("ComputeDomain").is_null());
}

TEST(Blueprint, CheckpointsGoOnAVolumeThatAllNodesShare) {
  const Created made(
      "categories: [{domain: training, variant: nemotron5-8b}], enableCheckpoint: true, "
      "storageSize: 2Ti, storageClassName: lustre",
      gpu_nodes(2));
  const Doc claim = made.of_kind("PersistentVolumeClaim");
  EXPECT_EQ(
      claim["spec"],
      yaml(
          "{accessModes: [ReadWriteMany], resources: {requests: {storage: 2Ti}}, storageClassName: lustre}"));
  EXPECT_EQ(made.volume_at(
                made.variable("MUSTER_CHECKPOINT_DIR")["value"].text())["persistentVolumeClaim"]["claimName"],
            claim["metadata"]["name"]);
}

TEST(Blueprint, ToleratesWhatTheTargetSelectsAndTheUserAddsButNotEverything) {
  kubernetes::RunScope site = team_site();
  site.taints = {{"new", "", "NoSchedule"}};
  const Created made(kPairOfExecs + ", tolerations: [{key: team, value: a}]", gpu_nodes(2), site);
  EXPECT_EQ(made.pod["spec"]["tolerations"],
            yaml(R"([{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule},
      {key: new, operator: Exists, effect: NoSchedule}, {key: team, value: a}])"));
}

TEST(Blueprint, EachGangSchedulerGetsTheWholeGroupAsOneGang) {
  const auto under = [](const std::string& scheduler) {
    return Created(kAllReduce + ", gangScheduler: {queue: q, schedulerName: " + scheduler + "}",
                   gpu_nodes(3));
  };
  const Created kai = under("kai-scheduler");
  EXPECT_EQ(kai.of_kind("PodGroup")["apiVersion"].text(), "scheduling.run.ai/v2alpha2");
  EXPECT_EQ(kai.of_kind("PodGroup")["spec"], yaml("{minMember: 3, queue: q}"));
  EXPECT_EQ(kai.pod["metadata"]["annotations"]["pod-group-name"],
            kai.of_kind("PodGroup")["metadata"]["name"]);
  EXPECT_EQ(kai.pod["metadata"]["labels"]["kai.scheduler/queue"].text(), "q");
  EXPECT_EQ(kai.pod["spec"]["schedulerName"].text(), "kai-scheduler");

  const Created volcano = under("volcano");
  EXPECT_EQ(volcano.of_kind("PodGroup")["spec"], yaml("{minMember: 3, queue: q}"));
  EXPECT_EQ(volcano.pod["metadata"]["annotations"]["scheduling.k8s.io/group-name"],
            volcano.of_kind("PodGroup")["metadata"]["name"]);

  const Created kueue = under("kueue");
  EXPECT_TRUE(kueue.job["spec"]["suspend"].boolean());
  EXPECT_EQ(kueue.job["metadata"]["labels"]["kueue.x-k8s.io/queue-name"].text(), "q");
  EXPECT_FALSE(kueue.pod["spec"].has("schedulerName"));
}

TEST(Rights, WhatReachesTheNodeOrAnotherNamespaceNeedsAPrivilegedOne) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {kPairOfExecs + ", volumes: [{name: v, hostPath: {path: /data}}]", "the volume v has hostPath"},
      {kPairOfExecs + ", volumes: [{name: v, nfs: {server: s, path: /}}]", "the volume v has nfs"},
      {kPairOfExecs + ", volumes: [{name: v, projected: {sources: [{serviceAccountToken: {path: t}}]}}]",
       "has serviceAccountToken"},
      {kPairOfExecs + ", volumes: [{name: v, ephemeral: {volumeClaimTemplate: {spec: {dataSourceRef: "
                      "{namespace: b}}}}}]",
       "has dataSourceRef"},
      {kPairOfExecs + ", initContainers: [{name: i, securityContext: {privileged: true}}]",
       "the container i has privileged"},
      {kPairOfExecs + ", initContainers: [{name: i, securityContext: {capabilities: {add: [SYS_ADMIN]}}}]",
       "SYS_ADMIN"},
      {kPairOfExecs + ", initContainers: [{name: i, securityContext: {seccompProfile: {type: Unconfined}}}]",
       "seccompProfile"},
      {kPairOfExecs + ", initContainers: [{name: i, ports: [{containerPort: 1, hostPort: 1}]}]", "hostPort"},
      {kPairOfExecs + ", initContainers: [{name: i, startupProbe: {tcpSocket: {host: h, port: 1}}}]",
       "another host"},
      {kAllReduce + ", rdmaDeviceAccess: hostPath", "the container node has privileged"},
      {kAllReduce + ", networkAttachments: [{network: other/fast}]",
       "other/fast is not one of this namespace"},
  };
  kubernetes::RunScope privileged = team_site();
  privileged.privileged = true;
  for (const auto& [spec, cause] : cases) {
    EXPECT_THAT([text = spec] { Created(text, gpu_nodes(2)); },
                testing::ThrowsMessage<kubernetes::Forbidden>(HasSubstr(cause)));
    EXPECT_NO_THROW(Created(spec, gpu_nodes(2), privileged)) << spec;
  }
  EXPECT_NO_THROW(
      Created(kAllReduce + ", networkAttachments: [{network: team/fast}, {network: slow}]", gpu_nodes(2)));
}

TEST(Rights, APodHasNoTokenAndCannotPassForAnotherRunsOwn) {
  const Created made(kPairOfExecs + R"(, workloadMetadata: {labels: {muster.dev/run: other, team: a}},
      gangScheduler: {schedulerName: s, queueLabelKey: muster.dev/run, queue: other})",
                     gpu_nodes(2));
  EXPECT_EQ(made.pod["spec"]["automountServiceAccountToken"], Doc(false));
  EXPECT_EQ(made.job["metadata"]["labels"]["team"].text(), "a");
  EXPECT_EQ(made.job["metadata"]["labels"]["muster.dev/run"].text(), "uid");
  EXPECT_EQ(made.pod["metadata"]["labels"]["muster.dev/run"].text(), "uid");
  EXPECT_FALSE(made.container["securityContext"].has("capabilities"));
}

}  // namespace
}  // namespace muster::test
