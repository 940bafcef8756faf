#include <fmt/core.h>

#include "clients/kube/object.h"
#include "operator/preflight/checked_pod.h"
#include "pods.h"

namespace muster::preflight {
namespace {

class Launchers : public PodsTest {
 protected:
  /// "LAUNCHER NAME NODE-RANK/SIZE".
  std::string place_of(const Doc& pod) {
    const Membership found = membership_of(pod, lookup);
    if (!found.obstacle.empty()) return found.obstacle;
    return found.alone() ? "alone"
                         : fmt::format("{} {} {}/{}", found.launcher, found.name,
                                       found.node_rank.value_or(-1), found.size);
  }

  Doc job_set_pod(int job, int index, const std::string& role, const std::string& container = "{}",
                  int restart = 0) {
    Doc made = job_pod(
        index, 2,
        fmt::format(
            R"({{labels: {{jobset.sigs.k8s.io/jobset-name: set, jobset.sigs.k8s.io/replicatedjob-name: {},
        jobset.sigs.k8s.io/replicatedjob-replicas: '{}', jobset.sigs.k8s.io/job-index: '{}', jobset.sigs.k8s.io/restart-attempt: '{}'}}}})",
            role, role == "node" ? 1 : 3, job, restart),
        container);
    kube::at(made, {"metadata"}).set("name", fmt::format("set-{}-{}", job, index));
    return made;
  }

  static Doc pytorch_pod(const char* type, int index, const std::string& container = "{}") {
    return pod(
        "p",
        fmt::format(
            R"({{labels: {{training.kubeflow.org/job-name: bert, training.kubeflow.org/replica-type: {},
        training.kubeflow.org/replica-index: '{}'}},
        ownerReferences: [{{apiVersion: kubeflow.org/v1, kind: PyTorchJob, name: bert, uid: p1, controller: true}}]}})",
            type, index),
        container);
  }

  static Doc leader_worker_pod(const std::string& name, const std::string& labels,
                               const std::string& container = "{}") {
    return pod(name,
               "{annotations: {leaderworkerset.sigs.k8s.io/size: '3'}, labels: "
               "{leaderworkerset.sigs.k8s.io/name: serve, " +
                   labels + "}}",
               container);
  }
};

TEST_F(Launchers, AJobIsAGangOnlyIfItsPodsRunTogether) {
  const Doc third = job_pod(2, 4);
  EXPECT_EQ(place_of(third), "Job train 2/4");
  EXPECT_EQ(place_of(job_pod(2, 4, "{annotations: {muster.dev/independent: 'true'}}")), "alone");
  EXPECT_EQ(place_of(job_pod(2, 4, "{}", "{command: [torchrun, --standalone, t.py]}")), "alone");
  objects["jobs/train"] = yaml("{spec: {parallelism: 4, completions: 100}}");
  EXPECT_EQ(place_of(third), "alone");
  objects.clear();
  EXPECT_EQ(place_of(third), "the size of the gang train cannot be read from its Job");
}

TEST_F(Launchers, AJobSetCountsJobByJob) {
  EXPECT_EQ(place_of(job_set_pod(2, 1, "workers")), "JobSet set-workers 5/6");
  EXPECT_EQ(place_of(job_set_pod(2, 1, "workers", "{command: [torchrun, --nnodes=2]}")),
            "JobSet set-workers-2 1/2");
  objects["jobs/train"].set("metadata", yaml("{ownerReferences: [{kind: JobSet, controller: true}]}"));
  EXPECT_EQ(membership_of(job_set_pod(0, 0, "workers"), lookup).owner["kind"].text(), "JobSet");
}

TEST_F(Launchers, AJobSetsRestartMixesNoOldPodWithNewOnes) {
  const GroupMap map =
      map_of({started(job_set_pod(0, 0, "node", "{}", 1)), started(job_set_pod(0, 1, "node"))});
  EXPECT_THAT(map.awaited, ElementsAre("index 1"));
}

TEST_F(Launchers, ATrainJobsVariablesAreFollowedThroughTheDownwardApi) {
  const Doc second = job_set_pod(
      0, 1, "node", R"({env: [{name: PET_NNODES, value: '2'}, {name: PET_NPROC_PER_NODE, value: '4'},
      {name: PET_NODE_RANK, valueFrom: {fieldRef: {fieldPath: "metadata.annotations['batch.kubernetes.io/job-completion-index']"}}}]})");
  EXPECT_EQ(place_of(second), "TrainJob set-node 1/2");
  EXPECT_EQ(membership_of(second, lookup).processes, 4);
  EXPECT_EQ(membership_of(second, lookup).source, "the node ranks that the workload is started with");
}

TEST_F(Launchers, APyTorchJobsWorkersFollowItsMaster) {
  objects["pytorchjobs/bert"] = yaml("{spec: {pytorchReplicaSpecs: {Master: {}, Worker: {replicas: 3}}}}");
  EXPECT_EQ(place_of(pytorch_pod("master", 0)), "PyTorchJob bert 0/4");
  EXPECT_EQ(place_of(pytorch_pod("worker", 2)), "PyTorchJob bert 3/4");
  objects["pytorchjobs/bert"] = yaml("{spec: {pytorchReplicaSpecs: {Worker: {replicas: 3}}}}");
  EXPECT_THAT(membership_of(pytorch_pod("worker", 2), lookup).order_unknown, HasSubstr("without a master"));
  const Doc elastic = pytorch_pod(
      "worker", 2, "{env: [{name: PET_RDZV_BACKEND, value: c10d}, {name: PET_NNODES, value: '2:4'}]}");
  EXPECT_THAT(membership_of(elastic, lookup).order_unknown, HasSubstr("c10d rendezvous"));
}

TEST_F(Launchers, AnMpiLauncherHoldsRankZeroOnlyIfItWorks) {
  const auto mpi_pod = [](const std::string& labels) {
    return pod(
        "p",
        "{labels: {training.kubeflow.org/operator-name: mpi-operator, training.kubeflow.org/job-name: pi, " +
            labels + "}}");
  };
  const Doc launcher = mpi_pod("training.kubeflow.org/job-role: launcher");
  objects["mpijobs/pi"] = yaml("{spec: {mpiReplicaSpecs: {Worker: {replicas: 2}}}}");
  EXPECT_EQ(place_of(launcher), "alone");
  EXPECT_EQ(place_of(mpi_pod("training.kubeflow.org/replica-index: '1'")), "MPIJob pi 1/2");
  kube::at(objects["mpijobs/pi"], {"spec"}).set("runLauncherAsWorker", true);
  EXPECT_EQ(place_of(launcher), "MPIJob pi 0/3");
  EXPECT_EQ(place_of(mpi_pod("training.kubeflow.org/replica-index: '2'")), "MPIJob pi 2/3");
}

TEST_F(Launchers, ALeaderWorkerSetIsReadTheSameBeforeAndAfterItsOwnWebhook) {
  const std::string group = "leaderworkerset.sigs.k8s.io/group-index: '7', ";
  const std::string worker = "leaderworkerset.sigs.k8s.io/worker-index: ";
  EXPECT_EQ(place_of(leader_worker_pod("serve-7", worker + "'0'")), "LeaderWorkerSet serve-7 0/3");
  EXPECT_EQ(place_of(leader_worker_pod("serve-7-2", group)), "LeaderWorkerSet serve-7 2/3");
  EXPECT_EQ(place_of(leader_worker_pod("serve-7-2", group + worker + "'2'")), "LeaderWorkerSet serve-7 2/3");
}

TEST_F(Launchers, ALeaderThatItsWorkersWaitForIsNotKeptWaitingForThem) {
  objects["leaderworkersets/serve"] = yaml("{spec: {startupPolicy: LeaderReady}}");
  const std::string group = "leaderworkerset.sigs.k8s.io/group-index: '0'";
  const Doc leader = started(leader_worker_pod("serve-0", group));
  EXPECT_FALSE(has_check(leader));
  const GroupMap map = map_of({leader, started(leader_worker_pod("serve-0-1", group)),
                               started(leader_worker_pod("serve-0-2", group))});
  EXPECT_THAT(seats_of(map), ElementsAre("serve-0 0-1", "serve-0-1 2-3", "serve-0-2 4-5"));
  EXPECT_THAT(map.roster.members.at(0).absent, HasSubstr("only once this leader is ready"));
}

TEST_F(Launchers, ALeaderWithoutGpusHoldsNoRanksAndOtherGroupsNoSeats) {
  const std::string group = "leaderworkerset.sigs.k8s.io/group-index: '0'";
  const GroupMap map =
      map_of({started(leader_worker_pod("serve-0-2", group)), started(leader_worker_pod("serve-0-1", group)),
              started(leader_worker_pod("serve-0", group, "{resources: null}")),
              started(leader_worker_pod("serve-1", "leaderworkerset.sigs.k8s.io/worker-index: '0'",
                                        "{resources: null}"))});
  EXPECT_THAT(seats_of(map), ElementsAre("serve-0-1 0-1", "serve-0-2 2-3"));
}

TEST_F(Launchers, GroveCountsCliqueByCliqueInTheScalingGroupsOrder) {
  objects["podcliquesets/llm"] = yaml(R"({spec: {template: {cliques: [{name: worker, spec: {replicas: 4}},
      {name: front, spec: {replicas: 9}}, {name: leader, spec: {replicas: 1}}]}}})");
  objects["podcliquescalinggroups/llm-0-prefill"] = yaml("{spec: {cliqueNames: [leader, worker]}}");
  objects["podcliques/llm-0-front"] = yaml("{spec: {replicas: 9}}");
  const auto scaled = [](const char* role, int index) {
    return pod("x", fmt::format(
                        R"({{labels: {{app.kubernetes.io/part-of: llm, grove.io/podclique: llm-0-prefill-1-{},
        grove.io/podcliquescalinggroup: llm-0-prefill, grove.io/podcliquescalinggroup-replica-index: '1',
        grove.io/podclique-pod-index: '{}'}}}})",
                        role, index));
  };
  EXPECT_EQ(place_of(scaled("leader", 0)), "Grove llm-0-prefill-1 0/5");
  EXPECT_EQ(place_of(scaled("worker", 3)), "Grove llm-0-prefill-1 4/5");
  const std::string front = "{labels: {grove.io/podclique: llm-0-front, grove.io/podclique-pod-index: '3'}}";
  EXPECT_EQ(place_of(pod("x", front)), "alone");
  EXPECT_EQ(place_of(pod("x", front, "{args: [--nnodes, '9']}")), "Grove llm-0-front 3/9");
}

}  // namespace
}  // namespace muster::preflight
