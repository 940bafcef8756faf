#include <gmock/gmock.h>

#include "model/catalog/explain.h"
#include "model/catalog/mirror.h"
#include "resolving.h"
#include "support/refusal.h"

namespace muster::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::IsSupersetOf;
using testing::Key;
using testing::Not;
using testing::Pair;
using Quantities = std::map<std::string, std::string>;

const std::string kAllReduce = "communication/nccl-all-reduce";
const Nodes kAwsGb200{
    .model = "NVIDIA-GB200", .provider = "aws:///i", .resources = {{"vpc.amazonaws.com/efa", 4}}, .gpus = 4};
const Nodes kAwsGb300{.model = "NVIDIA-GB300", .provider = "aws:///i", .gpus = 4};

TEST(Platforms, TheFabricIsToldFromWhatNodesAdvertise) {
  const std::vector<std::pair<Nodes, std::string>> cases = {
      {{}, ""},
      {kAwsGb200, "efa"},
      {{.resources = {{"vpc.amazonaws.com/efa", 0}}}, ""},
      {{.resources = {{"rdma/ib", 63}}}, "ib"},
      {{.resources = {{"rdma/roce_gdr", 1}}}, "roce"},
      {{.resources = {{"nvidia.com/mlnxnics", 8}}}, "ib"},
      {{.provider = "ocid1.i", .resources = {{"nvidia.com/mlnxnics", 8}}}, "roce"},
      {{.resources = {{"networking.gke.io.networks/rdma-0", 1}}}, "roce"},
      {{.labels = {{"node.kubernetes.io/instance-type", "a3-megagpu-8g"}}}, "tcpxo"}};
  for (const auto& [nodes, fabric] : cases)
    EXPECT_EQ(resolved(kAllReduce, "", nodes).cohorts[0].fabric, fabric);
}

TEST(Platforms, OneNodeIsNotForcedToUseNvlinkBetweenNodes) {
  const char* name = "NCCL_MNNVL_ENABLE";
  EXPECT_FALSE(command_of(resolved(kAllReduce, "", kAwsGb200), 1).env.contains(name));
  EXPECT_EQ(command_of(resolved(kAllReduce, "env: [{name: NCCL_MNNVL_ENABLE, value: '1'}]", kAwsGb200), 1)
                .env[name],
            "1");
}

TEST(Platforms, AnArchitecturesSettingsDoNotWipeThePlatformsOrTheEntrys) {
  const Environment env =
      command_of(resolved("communication/nccl-loopback", "", kAwsGb200, kInContainers)).env;
  EXPECT_THAT(env, IsSupersetOf({Pair("FI_PROVIDER", "efa"), Pair("NCCL_CUMEM_ENABLE", "1"),
                                 Pair("NCCL_P2P_DISABLE", "1"), Pair("NCCL_MNNVL_ENABLE", "1")}));
}

TEST(Platforms, TheEfaPlugInIsTurnedOffOnlyWhereThereIsNoEfa) {
  Nodes gb300_with_efa = kAwsGb300;
  gb300_with_efa.resources = kAwsGb200.resources;
  for (const std::string& category : {kAllReduce, std::string("training/nemotron5-8b")}) {
    for (const Nodes& nodes : {kAwsGb200, gb300_with_efa, Nodes{.provider = "aws:///i"}})
      EXPECT_THAT(command_of(resolved(category, "", nodes, kInContainers)).env,
                  Not(Contains(Pair("NCCL_NET_PLUGIN", "none"))));
    EXPECT_THAT(command_of(resolved(category, "", kAwsGb200, kInContainers)).env.at("NCCL_NET_PLUGIN"),
                HasSubstr("aws-ofi"));
    EXPECT_EQ(command_of(resolved(category, "", kAwsGb300, kInContainers)).env.at("NCCL_NET_PLUGIN"), "none");
  }
}

TEST(Platforms, AWorkloadRunGetsTheSameSettingsAsACategoryAndKeepsItsOwn) {
  const Certification run = read_manifest(
      "{kind: WorkloadRun, spec: {image: mine, numNodes: 2, framework: {mpi: {binary: /bin/bench, "
      "mpirunPath: mpirun, mpiArgs: [-v]}}}}",
      "run.yaml");
  for (const Nodes& nodes : {kAwsGb200, kAwsGb300}) {
    const Command own =
        command_of(resolve_workflows(run, builtin_catalog(), nodes.cluster(), kInContainers)[0]);
    Environment expected = command_of(resolved(kAllReduce, "", nodes, kInContainers)).env;
    expected.erase("NCCL_DEBUG");
    // Which plug-in to load depends on the image, which is the user's.
    if (expected.contains("FI_PROVIDER")) expected.erase("NCCL_NET_PLUGIN");
    EXPECT_EQ(own.env, expected);
    EXPECT_EQ(own.env.at("OMPI_MCA_pml"), "ob1");
    EXPECT_EQ(own.image, "mine");
    EXPECT_THAT(own.words, ElementsAre("/bin/bench"));
    EXPECT_THAT(own.mpi_args, ElementsAre("-v"));
  }
}

TEST(Platforms, AnImagesPathsAreUsedOnlyInContainers) {
  const Command bare = command_of(resolved(kAllReduce, "", kAwsGb200));
  EXPECT_EQ(bare.words[0], "all_reduce_perf_mpi");
  EXPECT_EQ(bare.mpirun, "mpirun");
  EXPECT_THAT(bare.env, Not(Contains(Key("NCCL_SOCKET_IFNAME"))));
  const Command contained = command_of(resolved(kAllReduce, "", kAwsGb200, kInContainers));
  EXPECT_EQ(contained.words[0], "/opt/nccl-tests/build/all_reduce_perf");
  EXPECT_EQ(contained.mpirun, "/opt/amazon/openmpi/bin/mpirun");
  EXPECT_THAT(contained.image, HasSubstr("hpc-cloud/nccl-tests"));
  EXPECT_EQ(command_of(resolved(kAllReduce, "program: /x/a_mpi", kAwsGb200, kInContainers)).words[0],
            "/x/a_mpi");
}

TEST(Platforms, ChecksOfTheHostAndCpuTestsAreLeftAlone) {
  for (const char* category : {"diagnostics/host", "communication/cpu-all-reduce"})
    EXPECT_THAT(command_of(resolved(category, "", kAwsGb200, kInContainers)).env, IsEmpty());
}

TEST(Requests, OnlyWhatNodesAdvertiseIsRequestedAndZeroIsLeftOut) {
  struct Case {
    std::map<std::string, int64_t> advertised;
    std::string options;
    Quantities nics;
    std::string warning;
  };
  const std::string mlnx = "nvidia.com/mlnxnics";
  const std::string gke = "networking.gke.io.networks/rdma-";
  for (Case c : std::vector<Case>{
           {{}, "", {}},
           {{{mlnx, 0}}, "", {}},
           {{}, "mlnxPerNode: 8", {}, "advertise no NIC"},
           {{{mlnx, 8}}, "mlnxPerNode: 0", {}},
           {{{mlnx, 4}}, "", {{mlnx, "4"}}},
           {{{mlnx, 4}},
            "mlnxPerNode: 8",
            {{mlnx, "4"}},
            "asks for 8 of nvidia.com/mlnxnics, but the nodes advertise 4"},
           {{{"rdma/ib", 63}}, "", {{"rdma/ib", "8"}}},
           {{{"vpc.amazonaws.com/efa", 32}}, "", {{"vpc.amazonaws.com/efa", "32"}}},
           {{{gke + "0", 1}, {gke + "0.IP", 1}, {gke + "1", 1}}, "", {{gke + "0", "1"}, {gke + "1", "1"}}},
           {{{"rdma/a", 1}, {"rdma/b", 1}}, "", {}, "choose with nicResourceName"},
           {{{"rdma/a", 1}, {"rdma/b", 1}}, "nicResourceName: rdma/b", {{"rdma/b", "1"}}},
           {{}, "nicResourceName: rdma/b", {}, "it is not requested"},
           {{{mlnx, 8}}, "rdmaDeviceAccess: hostPath", {}},
           {{{"x.io/a", 4}},
            "networkAttachments: [{network: p, resourceName: x.io/a}, {network: q, resourceName: x.io/a}]",
            {{"x.io/a", "2"}}},
           {{{mlnx, 8}},
            "resources: {limits: {nvidia.com/mlnxnics: 0, x.io/b: 1}, requests: {cpu: 4}}",
            {{"cpu", "4"}},
            "x.io/b"},
       }) {
    SCOPED_TRACE(c.options);
    const WorkflowSpec workflow =
        resolved(kAllReduce, c.options, {.provider = "ocid1.i", .resources = c.advertised}, kInContainers);
    c.nics[kGpuResource] = "8";
    EXPECT_EQ(workflow.cohorts.at(0).resources.requests, c.nics);
    EXPECT_EQ(workflow.cohorts[0].resources.host_paths.size(), contains(c.options, "hostPath") ? 1 : 0);
    EXPECT_EQ(workflow.before_launch.warnings.size(), c.warning.empty() ? 0 : 1);
    EXPECT_THAT(join(workflow.before_launch.warnings, ""), HasSubstr(c.warning));
  }
}

TEST(Requests, ANodeThatLostANicIsNamedAndTheOthersKeepTheirs) {
  Cluster cluster = Nodes{.resources = {{"nvidia.com/mlnxnics", 8}}, .count = 4}.cluster();
  cluster.find("n1")->resources["nvidia.com/mlnxnics"] = 0;
  const WorkflowSpec workflow =
      resolve_workflows(asking_for(kAllReduce), builtin_catalog(), cluster, kInContainers)[0];
  EXPECT_THAT(nodes_of(workflow), ElementsAre("n2", "n3", "n4"));
  EXPECT_EQ(workflow.cohorts[0].resources.limits.at("nvidia.com/mlnxnics"), "8");
  EXPECT_EQ(workflow.before_launch.untested.at(0).message,
            "it advertises 0 of nvidia.com/mlnxnics, and a job requests 8");
}

TEST(Images, AMirrorTakesThePlaceOfTheRegistry) {
  const Mirror mirror("reg.local:5000/gpu/");
  for (const auto& [image, path] : Quantities{{"ubuntu", "library/ubuntu"},
                                              {"ubuntu:22.04", "library/ubuntu:22.04"},
                                              {"ubuntu@sha256:ab", "library/ubuntu@sha256:ab"},
                                              {"docker.io/ubuntu:22.04", "library/ubuntu:22.04"},
                                              {"pytorch/pytorch:2", "pytorch/pytorch:2"},
                                              {"localhost/a", "a"},
                                              {"host:5000/a/b:1@sha256:ab", "a/b:1@sha256:ab"},
                                              {"reg.local:5000/gpu/a", "a"},
                                              {"reg.local:5000/gpus/a", "gpus/a"}}) {
    EXPECT_EQ(mirror.rewrite(image), "reg.local:5000/gpu/" + path);
  }
  EXPECT_EQ(mirror.rewrite(""), "");
  EXPECT_EQ(Mirror("").rewrite("ubuntu"), "ubuntu");
  for (const char* address : {"https://reg.local", "reg.local/Upper", "reg.local/a:1", "a b.c", "mirror"})
    EXPECT_THAT(refusal([&] { const Mirror refused(address); }), HasSubstr("--registry: ")) << address;
}

TEST(Images, ThoseOfEveryOverrideThatCanApplyAreListed) {
  const Catalog catalog = catalog_with(
      "{kind: Overrides, overrides: [{name: a, when: {expression: \"launch == 'torch' && domainCount > 3\"}, "
      "set: {image: big}}]}");
  const auto images = [&](const std::string& category) {
    return images_of(catalog, catalog.definition(category, ""));
  };
  EXPECT_THAT(images(kAllReduce), ElementsAre(HasSubstr("pytorch:26"), HasSubstr("pytorch:25"),
                                              HasSubstr("tcpgpudmarxd"), HasSubstr("nccl-tests")));
  EXPECT_THAT(images("training/nemotron5-8b"), Contains("big"));
  EXPECT_THAT(images("compute/gemm"), ElementsAre(HasSubstr("pytorch:26")));
  EXPECT_THAT(images("communication/cpu-all-reduce"), IsEmpty());
}

}  // namespace
}  // namespace muster::test
