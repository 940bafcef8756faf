#include <fmt/core.h>

#include "fixtures.h"
#include "formats/doc/parse.h"
#include "support/refusal.h"

namespace muster::placement::fixtures {
namespace {

using test::refusal;

Strings asked_by(const CliqueSet& set, const Topology& of = topology()) {
  return asked(read(set.text(), {.topologies = {of}}));
}

Topology topology_in(const std::string& kind, const std::string& spec) {
  return read_topology(
      parse_yaml(fmt::format("kind: {}\nmetadata: {{name: dc}}\nspec: {}", kind, spec), "t.yaml")[0],
      "t.yaml");
}

TEST(Topologies, AreReadInBothGenerations) {
  const std::string levels =
      "levels: [{domain: rack, key: example.com/rack}, {domain: host, key: kubernetes.io/hostname}]";
  EXPECT_EQ(topology_in("ClusterTopology", "{" + levels + ", preferredPackDomain: rack}").preferred_domain,
            "rack");
  EXPECT_EQ(topology_in("ClusterTopologyBinding",
                        "{" + levels + ", schedulerTopologyBindings: [{schedulerName: kai}]}")
                .depth_of(kHostnameLabel),
            2);
  for (const auto& [spec, cause] : std::map<std::string, std::string>{
           {"{" + levels + ", preferredPackDomain: rak}",
            "preferredPackDomain 'rak' is no level; did you mean 'rack'?"},
           {"{levels: [{domain: a, key: x}, {domain: a, key: y}]}", "two levels have the domain 'a'"},
           {"{levels: [{domain: a, key: x}, {domain: b, key: x}]}", "two levels have the key 'x'"},
           {"{levels: [{domain: Rack, key: x}]}", "'Rack' is no domain name"},
           {"{levels: [{domain: a, key: a/b/c}]}", "'a/b/c' is no label key"},
           {"{levels: []}", "levels"}}) {
    EXPECT_THAT(refusal([&, &written = spec] { topology_in("ClusterTopology", written); }), HasSubstr(cause));
  }
}

TEST(CliqueSets, NamePodsAsGroveDoesInRankOrder) {
  Strings names;
  for (const WorkloadPod& pod : read(CliqueSet{.engines = 1}.text()).pods) names.push_back(pod.name);
  EXPECT_THAT(names, ElementsAre("serve-0-engine-0-leader-0", "serve-0-engine-0-worker-0",
                                 "serve-0-engine-0-worker-1", "serve-0-router-0"));
  EXPECT_NO_THROW(check_tree(read(CliqueSet{.replicas = 2}.text()).tree));
}

TEST(CliqueSets, GetTheAdministratorsPreferenceOnlyWhereTheyOptIn) {
  EXPECT_THAT(asked_by({}, topology("rack")), IsEmpty());
  EXPECT_THAT(asked_by({.set = "{topologyName: dc}"}), IsEmpty());
  EXPECT_THAT(asked_by({.set = "{topologyName: dc, packDomain: block}"}),
              ElementsAre("serve-0 requires block"));
  EXPECT_THAT(asked_by({.group = "{topologyName: dc}", .engines = 1}, topology("rack")),
              ElementsAre("serve-0-engine-0 prefers rack", "serve-0-engine-0-leader prefers rack",
                          "serve-0-engine-0-worker prefers rack"));
}

TEST(CliqueSets, ApplyAConstraintToEachReplicaByItself) {
  const GangSpec workload =
      read(CliqueSet{.set = "{topologyName: dc, pack: {required: rack}}", .replicas = 2}.text());
  EXPECT_THAT(outcomes(workload, place_gang(workload, site_of(racks({{4}, {4}})))),
              ElementsAre("serve-0 requires rack", "serve-1 requires rack"));
}

TEST(CliqueSets, LetANarrowerRequirementWin) {
  const GangSpec workload =
      read(CliqueSet{.worker = "{topologyName: dc, packDomain: host}", .engines = 1}.text(),
           {.topologies = {topology("rack")}});
  EXPECT_THAT(outcomes(workload, place_gang(workload, site_of(racks({{2}})))),
              ElementsAre("serve-0-engine-0-worker requires host", "serve-0-engine-0-worker prefers rack"));
  EXPECT_THAT(workload.warnings, IsEmpty());
  EXPECT_THAT(read(CliqueSet{.router = "{topologyName: dc, pack: {required: host, preferred: rack}}"}.text())
                  .warnings,
              ElementsAre(HasSubstr("preferring rack adds nothing")));
}

TEST(CliqueSets, PreferTheirOwnLevelUnlessThatIsForbidden) {
  const CliqueSet set{.router = "{topologyName: dc, pack: {preferred: host}}"};
  Topology strict = topology("block");
  EXPECT_THAT(asked_by(set, strict), ElementsAre("serve-0-router prefers host"));
  strict.workloads_may_prefer = false;
  const GangSpec workload = read(set.text(), {.topologies = {strict}});
  const Placement placed = place_gang(workload, site_of(racks({{4}})));
  ASSERT_THAT(asked(workload), ElementsAre("serve-0-router prefers host", "serve-0-router prefers block"));
  EXPECT_EQ(placed.judgements[0].propagated, false);
  EXPECT_EQ(placed.judgements[0].not_propagated, "the topology 'dc' does not let workloads choose");
  EXPECT_EQ(placed.judgements[1].propagated, true);
}

TEST(CliqueSets, AreRefusedWhereGroveRefusesThem) {
  const std::string rack = "{topologyName: dc, pack: {required: rack, preferred: host}}";
  const std::vector<std::pair<CliqueSet, std::string>> cases = {
      {{.set = "{}"}, "it needs topologyName, packDomain or pack"},
      {{.set = "{topologyName: dc, pack: {}}"}, "pack needs required, preferred or both"},
      {{.set = "{topologyName: dc, packDomain: rack, pack: {required: rack}}"}, "give one of them"},
      {{.set = "{topologyName: dc, packdomain: rack}"}, "did you mean 'packDomain'?"},
      {{.set = "{topologyName: cd}"}, "w.yaml:7: the set: there is no ClusterTopology 'cd'"},
      {{.set = "{topologyName: dc, packDomain: zone}"}, "the topology 'dc' has no domain 'zone'"},
      {{.group = rack, .router = "{packDomain: rack}"},
       "the clique 'router': its constraint has no topologyName"},
      {{.set = rack, .worker = "{topologyName: other}"}, "a set may use only one"},
      {{.set = rack, .group = "{packDomain: block}"},
       "it requires block, which is broader than the rack that the set requires"},
      {{.set = rack, .worker = "{pack: {preferred: rack}}"},
       "it prefers rack, which is broader than the host that the set prefers"},
      {{.group = rack, .worker = "{packDomain: block}"}, "that the scaling group 'engine' requires"},
      {{.engines = 2, .min_engines = 3}, "minAvailable is more than replicas"},
      {{.replicas = -1}, "replicas must be a whole number from 0"},
      {{.replicas = 100000, .engines = 100000}, "at most 131072 pods"}};
  for (const auto& [set, cause] : cases)
    EXPECT_THAT(refusal([&, &written = set] { read(written.text()); }), HasSubstr(cause));
  EXPECT_THROW(read(CliqueSet{.replicas = 0}.text()), CouldNotTest);
  EXPECT_EQ(refusal([&] { read(CliqueSet{.set = rack, .group = "{packDomain: rack}"}.text()); }),
            "(accepted)");
}

TEST(CliqueSets, KeepTheirConstraintsThroughUpdates) {
  const auto update = [](const CliqueSet& before, const CliqueSet& after) {
    return refusal(
        [&] { check_update(parse_yaml(before.text(), "a")[0], parse_yaml(after.text(), "b")[0], "b"); });
  };
  const CliqueSet legacy{.set = "{packDomain: rack}"};
  EXPECT_EQ(update(legacy, {.set = "{topologyName: dc, pack: {required: rack}}", .engines = 5}),
            "(accepted)");
  EXPECT_THAT(update(legacy, {.set = "{packDomain: host}"}), HasSubstr("cannot be changed"));
  EXPECT_THAT(update(legacy, {}), HasSubstr("the set: a constraint cannot be removed"));
  EXPECT_THAT(update({}, {.router = "{topologyName: dc}"}),
              HasSubstr("the clique 'router': a constraint cannot be added"));
}

std::string job_set(const std::string& annotations, const std::string& pod_annotations = "",
                    const std::string& spec = "") {
  return fmt::format(R"(kind: JobSet
metadata: {{name: js, annotations: {{{}}}}}
spec:
  replicatedJobs:
  - name: w
    replicas: 2
    template: {{spec: {{parallelism: 2, template: {{metadata: {{annotations: {{{}}}}}, spec: {{{}}}}}}}}}
)",
                     annotations, pod_annotations, spec);
}

TEST(JobSets, GiveEachExclusiveJobADomainToItself) {
  const GangSpec workload = read(job_set("alpha.jobset.sigs.k8s.io/exclusive-topology: rack"), {});
  EXPECT_THAT(asked(workload), ElementsAre("js-w-0 requires rack", "js-w-1 requires rack"));
  EXPECT_THAT(place_gang(workload, site_of(racks({{4}}))).refusal,
              HasSubstr("js-w-1 requires one rack to itself"));
  ClusterState site = site_of(racks({{1, 1, 1}}));
  site.occupy(parse_yaml("metadata: {namespace: other, labels: {jobset.sigs.k8s.io/job-key: x}}", "pod")[0],
              "n1");
  EXPECT_THAT(place_gang(workload, site).nodes, ElementsAre("n2", "n2", "n3", "n3"));
}

TEST(LeaderWorkerSets, KeepEachExclusiveGroupInOneDomain) {
  const GangSpec workload = read(R"(kind: LeaderWorkerSet
metadata: {name: s, annotations: {leaderworkerset.sigs.k8s.io/exclusive-topology: rack}}
spec: {replicas: 2, leaderWorkerTemplate: {size: 2, workerTemplate: {spec: {containers: [{name: c}]}}}})",
                                 {});
  EXPECT_THAT(asked(workload),
              ElementsAre("exclusive-replica/0 requires rack", "exclusive-replica/1 requires rack"));
  EXPECT_TRUE(workload.constraints.at(0).exclusive);
}

TEST(JobSets, AreReadWithWhatTheyAskOfOtherSchedulers) {
  EXPECT_THAT(asked(read(job_set("kai.scheduler/topology-preferred-placement: rack"))),
              ElementsAre("js prefers rack"));
  EXPECT_THAT(
      asked(read(job_set("",
                         "kueue.x-k8s.io/podset-required-topology: block, "
                         "kueue.x-k8s.io/podset-slice-required-topology: rack"))),
      ElementsAre("podset/w requires block", "w-slice-of-2/0 requires rack", "w-slice-of-2/1 requires rack"));
  const std::string native = job_set("", "", "schedulingGroup: {podGroupName: js-all}");
  EXPECT_THAT(asked(read(native + "---\nkind: PodGroup\nmetadata: {name: js-all}\nspec: "
                                  "{schedulingConstraints: {topology: [{key: example.com/pod}]}}")),
              ElementsAre("js-all requires pod"));
  EXPECT_THAT(read(native).warnings, ElementsAre(HasSubstr("the PodGroup js-all was not given")));
}

TEST(Jobs, OptInByTheTopologyThatTheyAreGiven) {
  EXPECT_THAT(asked(read(job(2, 8), {.topologies = {topology("rack")}, .fallback_topology = "dc"})),
              ElementsAre("train prefers rack"));
}

TEST(PyTorchJobs, AreReadWithWhatTheirWorkersAskOfKai) {
  const auto with = [](const std::string& annotations) {
    return read(fmt::format(R"(kind: PyTorchJob
metadata: {{name: pt}}
spec:
  pytorchReplicaSpecs:
    Master: {{template: {{spec: {{}}}}}}
    Worker: {{replicas: 4, template: {{metadata: {{annotations: {{{}}}}}, spec: {{}}}}}}
)",
                            annotations));
  };
  const std::string segments = "kai.scheduler/segment-topology-required-placement: rack";
  const GangSpec workload =
      with("kai.scheduler/topology-required-placement: block, kai.scheduler/segment-size: '2', " + segments);
  ASSERT_THAT(asked(workload), ElementsAre("subgroup/worker requires block", "worker-segment/0 requires rack",
                                           "worker-segment/1 requires rack"));
  EXPECT_THAT(workload.pods_of(workload.constraints[2].group), ElementsAre(3, 4));
  EXPECT_THAT(refusal([&] { with(segments); }), HasSubstr("need a count in kai.scheduler/segment-size"));
}

TEST(Audits, KeepTheRanksOfAPodThatIsAbsent) {
  // Pairs of neighbouring pods, of which the first has lost a pod.
  const std::string manifest =
      job(4, 8, {{"framework", "megatron"}, {"tp", "16"}, {"pack-groups", "tp=rack"}});
  const auto audit = [&](const char* host_field) {
    std::vector<Doc> running;
    running.reserve(3);
    for (int index = 1; index < 4; ++index) {
      running.push_back(parse_yaml(fmt::format(R"(kind: Pod
metadata:
  name: train-{0}-x
  labels: {{batch.kubernetes.io/job-name: train, batch.kubernetes.io/job-completion-index: '{0}'}}
spec: {{{2}: train-{0}, nodeName: n{1}, containers: [{{resources: {{limits: {{nvidia.com/gpu: 8}}}}}}]}}
)",
                                               index, index + 1, host_field),
                                   "pod")[0]);
    }
    return read(manifest, {.topologies = {topology()}, .running = &running});
  };
  const GangSpec workload = audit("hostname");
  EXPECT_THAT(outcomes(workload, audit_gang(workload, site_of(racks({{2, 2}})))),
              ElementsAre("tp/0 requires rack", "tp/1 requires rack"));
  const GangSpec nameless = audit("subdomain");
  EXPECT_THAT(asked(nameless), IsEmpty());
  EXPECT_THAT(nameless.warnings, ElementsAre(HasSubstr("only 3 of 4 pods are known")));
}

TEST(Annotations, AreRefusedWithTheCause) {
  const std::vector<std::pair<Labels, std::string>> cases = {
      {{{"pack-groups", "tp"}}, "expected KIND=DOMAIN or KIND=DOMAIN:preferred, but found 'tp'"},
      {{{"pack-groups", "job=rack:maybe"}}, "but found 'job=rack:maybe'"},
      {{{"pack-groups", "tq=host"}, {"framework", "megatron"}, {"tp", "8"}},
       "no groups of the kind 'tq'; did you mean"},
      {{{"pack-groups", "tp=host"}, {"framework", "megatron"}, {"tp", "3"}}, "3"},
      {{{"pack-groups", "job=block"}, {"pack-required", "rack"}}, "job: it requires block, which is broader"},
      {{{"rank-order", "random"}}, "unknown value 'random'"}};
  for (const auto& [annotations, cause] : cases)
    EXPECT_THAT(refusal([&, &written = annotations] { read(job(2, 8, written)); }), HasSubstr(cause));
  EXPECT_THAT(refusal([] { read("kind: Service"); }), HasSubstr("but found Service"));
  EXPECT_THAT(refusal([] { read(job(1, 1) + "---\n" + job(1, 1)); }), HasSubstr("a second workload"));
}

TEST(Requests, AreCountedAsKubeSchedulerCountsThem) {
  const PodNeeds needs = read_pod_needs(parse_yaml(R"(
overhead: {cpu: 0.1}
initContainers:
- {restartPolicy: Always, resources: {requests: {cpu: 1, memory: 1Gi}}}
- {resources: {requests: {cpu: 4}}}
containers:
- {resources: {requests: {cpu: 1.1}, limits: {cpu: 9, memory: 1.5Gi, nvidia.com/gpu: 4}}, ports: [{hostPort: 80}, {containerPort: 81}]}
)",
                                                   "spec")[0]);
  EXPECT_EQ(needs.requests, (Amounts{{"cpu", 5100},
                                     {"memory", int64_t{5} << 29},
                                     {kGpuResource, 4},
                                     {"pods", 1},
                                     {"host port 80/TCP", 1}}));
  EXPECT_EQ(parse_amount("cpu", "1.1"), 1100);
  EXPECT_EQ(parse_amount("cpu", "100u"), 1);
  EXPECT_EQ(parse_amount("memory", "129e6"), 129'000'000);
  EXPECT_EQ(parse_amount("memory", "2E"), kLargestAmount);
  for (const char* bad : {"", "1GB", "-1", "lots"})
    EXPECT_THAT(refusal([&] { parse_amount("memory", bad); }), HasSubstr("is no quantity"));
}

TEST(Pods, AreRankedAsTheirWorkloadsAreTold) {
  std::string pods;
  for (const auto& [name, rank] : {std::pair("p0", 0), {"p1", 2}, {"p2", 1}}) {
    pods += fmt::format(
        "---\n{{kind: Pod, metadata: {{name: {}}}, spec: {{containers: [{{command: [torchrun, --nnodes=3, "
        "--node_rank={}, t.py]}}]}}}}\n",
        name, rank);
  }
  EXPECT_EQ(read(pods).pods.at(1).name, "p2");
  EXPECT_EQ(read(pods, {.annotations = {{"muster.dev/rank-order", "natural"}}}).pods.at(1).name, "p1");
}

TEST(LeaderWorkerSets, WithOneTemplateAreOnePodSet) {
  const GangSpec workload =
      read(R"({kind: LeaderWorkerSet, metadata: {name: serve}, spec: {leaderWorkerTemplate: {size: 3,
      workerTemplate: {metadata: {annotations: {kueue.x-k8s.io/podset-required-topology: rack}}, spec: {containers: [{name: m}]}}}}})");
  ASSERT_EQ(workload.constraints.size(), 1);
  EXPECT_EQ(workload.pods_of(workload.constraints[0].group).size(), 3);
}

TEST(MpiJobs, HoldARankForEachSlot) {
  const GangSpec workload = read(
      R"({kind: MPIJob, metadata: {name: train}, spec: {slotsPerWorker: 1, mpiReplicaSpecs: {Worker: {replicas: 4,
      template: {spec: {containers: [{name: m, resources: {limits: {nvidia.com/gpu: 8}}}]}}}}}})");
  EXPECT_EQ(workload.tree.world_size, 4);
}

}  // namespace
}  // namespace muster::placement::fixtures
