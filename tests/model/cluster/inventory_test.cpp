#include "model/cluster/inventory.h"

#include <gmock/gmock.h>

#include "formats/doc/fields.h"
#include "formats/doc/parse.h"
#include "formats/doc/write.h"
#include "model/cluster/labels.h"
#include "model/cluster/target.h"
#include "support/refusal.h"

namespace muster {
namespace {

using testing::HasSubstr;

constexpr const char* kNodeList = R"(apiVersion: v1
kind: List
items:
- kind: Node
  metadata:
    name: gpu10
    labels:
      nvidia.com/gpu.product: NVIDIA-GB200
      nvidia.com/gpu.count: "4"
      nvidia.com/gpu.clique: 7f3c.1
      network.topology.nvidia.com/leaf: leaf1
      network.topology.nvidia.com/spine: spine1
      zone: a
  spec: {providerID: "aws:///us-east-1a/i-1", taints: [{key: new, value: "yes", effect: NoSchedule}]}
  status:
    capacity: {nvidia.com/gpu: "4"}
    allocatable: {nvidia.com/gpu: "3", vpc.amazonaws.com/efa: "4", rdma/shared: 1k, cpu: "96"}
    conditions: [{type: Ready, status: "True"}]
- kind: Node
  metadata:
    name: gpu9
    labels: {zone: b, nvidia.com/gpu.clique: 00000000-0000-0000-0000-000000000000.0}
  spec: {unschedulable: true}
  status: {conditions: [{type: Ready, status: Unknown, message: Kubelet stopped posting node status.}]}
- {kind: Node, metadata: {name: cpu1}}
)";

Strings names_in(std::string_view text) {
  Strings names;
  const Cluster cluster = read_inventory(text, "f");
  for (const Node& node : cluster.nodes()) names.push_back(node.name);
  return names;
}

Strings selected(std::string_view target) {
  Strings names;
  const Cluster cluster = read_inventory(kNodeList, "f");
  for (const Node* node : select_nodes(cluster, from_doc<Target>(parse_yaml(target, "t").at(0))))
    names.push_back(node->name);
  return names;
}

TEST(Inventory, ReadsNodeObjectsFromYamlAndJsonAlike) {
  const Cluster cluster = read_inventory(kNodeList, "f");
  const Node& node = *cluster.find("gpu10");
  EXPECT_EQ(node.gpus, 3);
  EXPECT_EQ(node.gpus_fitted, 4);
  EXPECT_EQ(node.clique, "7f3c.1");
  EXPECT_EQ(node.switches, (Strings{"leaf1", "spine1"}));
  EXPECT_EQ(node.resources.at("rdma/shared"), 1000);
  EXPECT_EQ(platform_of(node), "aws");
  const Node& down = *cluster.find("gpu9");
  EXPECT_TRUE(down.cordoned);
  EXPECT_THAT(down.not_ready, HasSubstr("Kubelet stopped"));
  EXPECT_EQ(down.clique, "");
  EXPECT_EQ(to_doc(read_inventory(to_pretty_json(parse_yaml(kNodeList, "f")[0]), "f")), to_doc(cluster));
}

TEST(Inventory, TimeSlicedGpusCountOnce) {
  const Cluster cluster = read_inventory(
      R"({"kind": "Node", "metadata": {"name": "a", "labels": {"nvidia.com/gpu.replicas": "4"}},
    "status": {"capacity": {"nvidia.com/gpu": "32"}, "allocatable": {"nvidia.com/gpu": "32"}}})",
      "f");
  EXPECT_EQ(cluster.nodes()[0].gpus, 8);
  EXPECT_EQ(cluster.nodes()[0].gpus_fitted, 8);
}

TEST(Inventory, ReadsKubectlsTableWithOrWithoutItsHeader) {
  const std::string rows =
      "n1   Ready,SchedulingDisabled   <none>   3d   v1.30.2   zone=a,nvidia.com/gpu.count=8\n"
      "n2   NotReady                   <none>   3d   v1.30.2   zone=b\n";
  for (const std::string& text : {rows, "NAME STATUS ROLES AGE VERSION LABELS\n" + rows}) {
    const Cluster cluster = read_inventory(text, "f");
    ASSERT_EQ(cluster.nodes().size(), 2);
    EXPECT_TRUE(cluster.find("n1")->cordoned);
    EXPECT_EQ(cluster.find("n1")->gpus, 8);
    EXPECT_NE(cluster.find("n2")->not_ready, "");
  }
}

TEST(Inventory, ReadsHostListsAsPeopleWriteThem) {
  for (const char* text :
       {"n1\nn2\nn10", "n10, n1,n2\n", "# rack\nn[1-2]  # two\n\n  n10\n", "node/n1\nnode/n2\nnode/n10\n",
        "n1 slots=8\nn2 slots=8\nn10 slots=8\n", "n1:8\nn1:8\nn2:8\nn10:8\n"}) {
    EXPECT_EQ(names_in(text), (Strings{"n1", "n2", "n10"})) << text;
  }
  const Cluster cluster = read_inventory("n[1-2] gpus=4 model=NVIDIA-GB200 clique=c1 leaf=l1 rack=7", "f");
  EXPECT_EQ(cluster.find("n2")->gpus, 4);
  EXPECT_EQ(cluster.find("n2")->clique, "c1");
  EXPECT_EQ(cluster.find("n2")->switches, Strings{"l1"});
  EXPECT_EQ(*cluster.find("n2")->label("rack"), "7");
}

TEST(Inventory, NamesTheLineAndTheCause) {
  for (const auto& wrong : {std::pair("n1\n$(reboot)\n", "f:2: '$(reboot)' is not a node name"),
                            {"n1\n-oProxyCommand\n", "f:2: '-oProxyCommand' is not a node name"},
                            {"n1 gpus=many", "f:1: gpus=many is not a count"},
                            {"# nothing\n", "f lists no node"},
                            {"kind: Pod\nmetadata: {name: a}", "f:1: expected a Node"},
                            {"items:\n- metadata: {name: a}\n- metadata: {name: a}", "'a' is listed twice"},
                            {"items:\n- metadata: {name: 'a;b'}", "f:2: 'a;b' is not a node name"}}) {
    EXPECT_THAT(test::refusal([&] { read_inventory(wrong.first, "f"); }), HasSubstr(wrong.second));
  }
}

TEST(Target, EachFormSelectsAndAllMustHold) {
  EXPECT_EQ(selected("{}"), (Strings{"cpu1", "gpu9", "gpu10"}));
  EXPECT_EQ(selected("nodeSelector: {zone: a}"), Strings{"gpu10"});
  EXPECT_EQ(selected("nodeNames: [gpu9, cpu1]"), (Strings{"cpu1", "gpu9"}));
  EXPECT_EQ(selected("matchExpressions: [{key: zone, operator: In, values: [a, b]}]"),
            (Strings{"gpu9", "gpu10"}));
  EXPECT_EQ(selected("matchExpressions: [{key: zone, operator: NotIn, values: [a]}]"),
            (Strings{"cpu1", "gpu9"}));
  EXPECT_EQ(selected("matchExpressions: [{key: zone, operator: Exists}]"), (Strings{"gpu9", "gpu10"}));
  EXPECT_EQ(selected("matchExpressions: [{key: zone, operator: DoesNotExist}]"), Strings{"cpu1"});
  EXPECT_EQ(selected("taintSelectors: [{key: new}]"), Strings{"gpu10"});
  EXPECT_EQ(selected("taintSelectors: [{key: new, effect: NoExecute}]"), Strings{});
  EXPECT_EQ(selected("taintSelectors: [{key: node.kubernetes.io/unschedulable}]"), Strings{"gpu9"});
  EXPECT_EQ(selected("{nodeSelector: {zone: a}, nodeNames: [gpu9]}"), Strings{});
}

TEST(Labels, Architectures) {
  EXPECT_EQ(gpu_architecture("NVIDIA-H100-80GB-HBM3"), "h100");
  EXPECT_EQ(gpu_architecture("NVIDIA GB200"), "gb200");
  EXPECT_EQ(gpu_architecture("NVIDIA-RTX-PRO-6000-Blackwell-Server-Edition"), "rtxpro6000");
}

}  // namespace
}  // namespace muster
