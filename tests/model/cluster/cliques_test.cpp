#include "model/cluster/topology/cliques.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "formats/doc/write.h"
#include "model/cluster/fabric_sample.h"
#include "model/cluster/inventory.h"
#include "model/cluster/topology/json.h"
#include "model/cluster/topology/label_writer.h"
#include "model/cluster/topology/merge.h"
#include "model/cluster/topology/sources.h"
#include "support/refusal.h"

namespace muster::topology {
namespace {

using test::flaws_in;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

const std::string domain_uuid = "dc6e40c4-d722-4357-9ba6-5291dd461278";
const std::string zero_uuid = "00000000-0000-0000-0000-000000000000";

struct SmiGpu {
  std::string model = "NVIDIA GB200";
  std::string state = "Completed";
  std::string status = "Success";
  std::string clique = "2";
  std::string uuid = domain_uuid;
  std::string health = "Healthy";
};

/// `nvidia-smi -q` through pdsh.
std::string smi_on(const std::string& host, const std::vector<SmiGpu>& gpus) {
  std::string report =
      fmt::format("==============NVSMI LOG==============\nAttached GPUs : {}\n", gpus.size());
  for (size_t i = 0; i < gpus.size(); ++i) {
    const SmiGpu& gpu = gpus[i];
    report += fmt::format(
        "GPU 00000000:0{}:00.0\n    Product Name : {}\n    Fabric\n        State : {}\n        Status : {}\n"
        "        CliqueId : {}\n        ClusterUUID : {}\n        Health\n            Summary : {}\n    "
        "Processes : None\n",
        i, gpu.model, gpu.state, gpu.status, gpu.clique, gpu.uuid, gpu.health);
  }
  std::string text;
  for (const std::string_view line : split(report, '\n')) text += fmt::format("{}: {}\n", host, line);
  return text;
}

TEST(Cliques, AZeroUuidIsNoDomainAndNoFault) {
  const SmiGpu h100{.model = "NVIDIA H100 80GB HBM3", .clique = "0", .uuid = zero_uuid};
  const Graph graph = read_source(smi_on("a", {h100, h100}) + smi_on("b", {h100, h100}), "f");
  ASSERT_EQ(graph.cluster.nodes().size(), 2);
  for (const Node& node : graph.cluster.nodes()) EXPECT_EQ(node.clique, "");
  EXPECT_EQ(graph.cluster.find("b")->gpus, 2);
  EXPECT_EQ(graph.cluster.find("b")->gpu_model, "NVIDIA-H100-80GB-HBM3");
  EXPECT_THAT(flaws_in(graph), IsEmpty());
}

TEST(Cliques, AllFourFieldsOfEveryGpuCount) {
  const Graph graph = read_source(smi_on("good", {{}, {}}) + smi_on("split", {{}, {.clique = "7"}}) +
                                      smi_on("starved", {{}, {.status = "Insufficient Resources"}}) +
                                      smi_on("unjoined", {{.clique = "0", .uuid = zero_uuid}}) +
                                      smi_on("waiting", {{.state = "In Progress"}}),
                                  "f");
  for (const Node& node : graph.cluster.nodes())
    EXPECT_EQ(node.clique, node.name == "good" ? domain_uuid + ".2" : "") << node.name;
  EXPECT_THAT(flaws_in(graph),
              ElementsAre("split CliquesDisagree", "starved CliquesDisagree", "starved FabricUnhealthy",
                          "unjoined FabricUnhealthy", "waiting FabricUnhealthy"));
  EXPECT_THAT(check_cliques(graph)[0].message,
              HasSubstr(fmt::format("gpu0 in {0}.2; gpu1 in {0}.7", domain_uuid)));
}

TEST(Cliques, AbsentUnhealthyAndHealthyStayApart) {
  const SmiGpu a100{"NVIDIA A100", "N/A", "N/A", "N/A", "N/A", "N/A"};
  const Graph graph =
      read_source(smi_on("a", {a100}) + smi_on("b", {{.health = "Unhealthy"}}) + smi_on("c", {{}}), "f");
  Strings states;
  for (const Gpu& gpu : graph.gpus) states.push_back(gpu.fabric);
  EXPECT_THAT(states, ElementsAre("absent", "unhealthy", "healthy"));
  EXPECT_EQ(graph.cluster.find("b")->clique, domain_uuid + ".2");
  EXPECT_THAT(flaws_in(graph), ElementsAre("b FabricUnhealthy"));
}

TEST(Cliques, QueriesWithOrWithoutAHeaderAndOneOddHostSpoilsNoOther) {
  const Graph bare = read_source(fmt::format("n1: {0}, 1\nn2: [N/A], [N/A]\nn1: {0}, 1\nn3: {0}, 0\nn4: {1}, "
                                             "0\nn5: NVIDIA-SMI has failed because",
                                             domain_uuid, zero_uuid),
                                 "f");
  ASSERT_EQ(bare.cluster.nodes().size(), 5);
  for (const Node& node : bare.cluster.nodes())
    EXPECT_EQ(node.clique, node.name == "n1" ? domain_uuid + ".1" : "") << node.name;
  EXPECT_THAT(unread_nodes(bare), ElementsAre("n5"));
  const std::string csv = fmt::format("fabric.cluster_uuid, fabric.clique_id\n{0}, 9\n{0}, 9\n", domain_uuid);
  EXPECT_EQ(read_inventory(csv, "/x/n7.example.csv").find("n7.example")->clique, domain_uuid + ".9");
  EXPECT_THAT(test::refusal([&] { read_inventory(csv, "standard input"); }),
              HasSubstr("does not say which host"));
}

TEST(Cliques, TheOutputsOfSeveralNamelessHostsAreNotTakenForOne) {
  const std::string one =
      "==============NVSMI LOG==============\nAttached GPUs : 1\nGPU 00000000:01:00.0\n    Fabric\n        "
      "State : N/A\n    Processes : None\n";
  EXPECT_EQ(read_inventory(one, "all.txt").nodes().size(), 1);
  for (const std::string& text : {one + one, fmt::format("0: {0}, 1\n1: {0}, 2\n", domain_uuid)})
    EXPECT_THAT(test::refusal([&] { read_inventory(text, "all.txt"); }), HasSubstr("does not say which host"))
        << text;
}

TEST(Labels, EveryGenerationIsRead) {
  for (const char* labels :
       {"accelerator.topograph.run/domain=d fabric.topograph.run/tier-0=a fabric.topograph.run/tier-1=b",
        "network.topology.nvidia.com/accelerator=d network.topology.nvidia.com/leaf=a "
        "network.topology.nvidia.com/spine=b",
        "xclr.topology.nvidia.com/domain=d network.topology.nvidia.com/block=a "
        "network.topology.nvidia.com/spine=b",
        "network.topology.kubernetes.io/accelerator=d network.topology.kubernetes.io/block=a "
        "network.topology.kubernetes.io/spine=b"}) {
    const Node node = read_inventory(std::string("n1 ") + labels, "f").nodes()[0];
    EXPECT_EQ(node.clique, "d") << labels;
    EXPECT_EQ(node.switches, (Strings{"a", "b"})) << labels;
  }
}

TEST(Labels, AreWrittenAsKubernetesTakesThem) {
  const Cluster cluster = read_inventory(
      fmt::format("n[1-2] clique={}.1 leaf=a\nn3 clique=rack1 leaf=$(id)\nn4", domain_uuid), "f");
  EXPECT_EQ(topology_labels(*cluster.find("n1")),
            (Labels{{"accelerator.topograph.run/domain", domain_uuid + ".1"},
                    {"fabric.topograph.run/tier-0", "a"},
                    {"nvidia.com/gpu.clique", domain_uuid + ".1"}}));
  EXPECT_THAT(label_commands({.cluster = cluster}),
              testing::ContainsRegex(
                  "node n3 accelerator.topograph.run/domain=rack1 fabric.topograph.run/tier-0=x[0-9a-f]+\n"));
  EXPECT_EQ(label_value(std::string(63, 'a')), std::string(63, 'a'));
  EXPECT_THAT(label_value(std::string(64, 'a')), testing::MatchesRegex("x[0-9a-f]{1,16}"));
}

TEST(Labels, TakeOffACliqueThatANodeHasLeftAndMarkADegradedOne) {
  const std::string commands =
      label_commands(graph_of_gpus({{.node = "n1", .device = "gpu0", .fabric = "healthy"},
                                    {.node = "n2",
                                     .device = "gpu1",
                                     .clique = "a.1",
                                     .fabric = "degraded",
                                     .problem = "a link is down"}}));
  EXPECT_THAT(commands, testing::ContainsRegex("node n1 [^\n]* nvidia.com/gpu.clique-\n"));
  EXPECT_THAT(commands, testing::ContainsRegex("node n2 [^\n]* muster.dev/fabric=degraded"));
}

TEST(Merge, CablesAndGpusOverruleWhatWasDeclaredInAnyOrderAndSaySo) {
  std::vector<Source> sources = {
      {"smi", read_source(smi_on("n1", {{.clique = "7"}}), "smi")},
      {"scan", read_source(test::FabricSample::rail_optimised(2, 1).ibnetdiscover(), "scan")},
      {"conf", read_source("SwitchName=old Nodes=n[1-5]", "conf")},
      {"nodes", read_source(fmt::format("n[1-6] zone=a clique={}.1", domain_uuid), "nodes")}};
  for (int turn = 0; turn < 4; ++turn) {
    std::ranges::rotate(sources, sources.begin() + 1);
    const Graph graph = merge(sources);
    EXPECT_THAT(test::paths_in(graph.cluster),
                ElementsAre("leaf1/spine1-group: n[1-4]", "leaf2/spine1-group: n[5-6]"));
    EXPECT_EQ(graph.cluster.find("n1")->clique, domain_uuid + ".7");
    EXPECT_EQ(*graph.cluster.find("n1")->label(kCliqueLabel), domain_uuid + ".7");
    EXPECT_EQ(graph.cluster.find("n2")->clique, domain_uuid + ".1");
    EXPECT_EQ(*graph.cluster.find("n1")->label("zone"), "a");
    EXPECT_THAT(
        graph.warnings,
        ElementsAre(
            HasSubstr("scan: left out"), "nodes: another source overrules the clique of n1",
            "conf: the nodes of old are apart in another source: n[1-4] under leaf1; n5 under leaf2"));
    EXPECT_EQ(graph_to_doc(read_source(to_pretty_json(graph_to_doc(graph)), "json")), graph_to_doc(graph));
  }
}

TEST(Cliques, AHostWhoseGpusCannotBeReadIsKeptAndALostGpuIsAFlaw) {
  const Graph graph = read_source(
      fmt::format("n1: {0}, 7\nn2: Unable to determine the device handle for GPU0000:1A:00.0: Unknown Error\n"
                  "n3: No devices were found\nn4: {0}, 7\nn4: Unable to determine the device handle for "
                  "GPU1: Unknown Error\n",
                  domain_uuid),
      "f");
  EXPECT_THAT(flaws_in(graph), ElementsAre("n2 FabricUnhealthy", "n4 FabricUnhealthy"));
  EXPECT_THAT(unread_nodes(graph), ElementsAre("n2", "n3"));
}

TEST(Cliques, HaveOneNameWhicheverToolJoinedIt) {
  EXPECT_EQ(clique_name("AAAAAAAA-BBBB-CCCC-DDDD-EEEEEEEEEEEE.7"), "aaaaaaaa-bbbb-cccc-dddd-eeeeeeeeeeee.7");
  EXPECT_EQ(clique_name(domain_uuid + ".0"), "");
  EXPECT_EQ(clique_name("Rack.0"), "Rack.0");
}

}  // namespace
}  // namespace muster::topology
