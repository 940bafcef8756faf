#include <gmock/gmock.h>

#include "model/cluster/fabric_sample.h"
#include "model/cluster/inventory.h"
#include "model/cluster/topology/merge.h"
#include "model/cluster/topology/sources.h"
#include "support/refusal.h"

namespace muster::topology {
namespace {

using test::FabricSample;
using test::flaws_in;
using test::paths_in;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Graph scanned(const FabricSample& fabric) { return read_source(fabric.ibnetdiscover(), "scan"); }

TEST(Infiniband, EveryToolGivesTheSameFabricAndTheSameWeakLinks) {
  FabricSample fabric = FabricSample::rail_optimised(2, 2);
  EXPECT_THAT(flaws_in(scanned(fabric)), IsEmpty());
  EXPECT_THAT(review(scanned(fabric)).warnings, IsEmpty());
  fabric.set_rate("n3 mlx5_0", "leaf1", "1xNDR")
      .set_rate("leaf2", "spine2", "4xHDR")
      .set_rate("leaf3", "spine1", "");
  for (const std::string& text :
       {fabric.ibnetdiscover(), fabric.ports(), fabric.iblinkinfo(false), fabric.iblinkinfo(true)}) {
    const Graph graph = read_source(text, "scan");
    EXPECT_THAT(paths_in(graph.cluster),
                ElementsAre("leaf1-group/spine1-group: n[1-4]", "leaf3-group/spine1-group: n[5-8]"))
        << text;
    EXPECT_EQ(graph.links.size(), 23);
    ASSERT_THAT(flaws_in(graph), ElementsAre("leaf2 SlowLink", "leaf3 MissingUplink", "n3 NarrowLink"))
        << text;
    EXPECT_EQ(review(graph).flaws[2].message,
              "n3 mlx5_0 to leaf1 port 3 runs at 1xNDR, and its peers at 4xNDR");
  }
}

TEST(Infiniband, ReadsTheSimulatorsNetFile) {
  const Graph graph = read_source(
      "Hca 1 \"a mlx5_0\"\n[1] \"sw\"[1] w=2 s=4\n\nHca 1 \"b mlx5_0\"\n[1] \"sw\"[2] w=1 s=4\n\n"
      "Switch 8 \"sw\"\n[1] \"a mlx5_0\"[1] w=2 s=4\n[2] \"b mlx5_0\"[1] w=1 s=4",
      "net");
  EXPECT_THAT(paths_in(graph.cluster), ElementsAre("sw: a,b"));
  EXPECT_EQ(review(graph).flaws.at(0).message, "b mlx5_0 to sw port 2 runs at 1xQDR, and its peers at 4xQDR");
}

TEST(Infiniband, AHostIsOneNodeWhateverItsAdaptersAndTheNodeListSaysWhichCount) {
  FabricSample fabric;
  for (const char* adapter :
       {"n1 mlx5_0", "n1 mlx5_1", "gpu-b HCA-1", "store1 mlx5_0", "store2 mlx5_0", "localhost HCA-1",
        "MT4129 ConnectX7   Mellanox Technologies", "Mellanox Technologies Aggregation Node"}) {
    fabric.cable(adapter, "MF0;rack1:MQM9701/U1");
  }
  const Graph graph = scanned(fabric);
  EXPECT_THAT(paths_in(graph.cluster), ElementsAre("rack1: gpu-b,n1,store[1-2]"));
  EXPECT_THAT(graph.warnings, ElementsAre(HasSubstr("no host is named by 2 adapters")));
  const Graph merged = merge({{"scan", graph}, {"hosts", read_source("N1.example.com gpu-b n9", "hosts")}});
  EXPECT_THAT(paths_in(merged.cluster), ElementsAre(": n9", "rack1: N1.example.com,gpu-b"));
  EXPECT_THAT(merged.warnings, Contains(HasSubstr("not among the cluster's nodes: store[1-2]")));
}

TEST(Infiniband, AManagerOnASpineAnIdleLeafAndAStrayCableDoNotBendTheTree) {
  FabricSample fabric = FabricSample::rail_optimised(2, 4);
  fabric.cable("ufm1 mlx5_0", "spine1").cable("leaf9", "spine1").cable("leaf9", "spine2");
  fabric.set_rate("n2 mlx5_3", "leaf4", "").cable("n2 mlx5_3", "leaf8");
  const Graph graph = scanned(fabric);
  EXPECT_THAT(paths_in(graph.cluster), ElementsAre("leaf1-group/spine1-group: n[1-4]",
                                                   "leaf5-group/spine1-group: n[5-8]", "spine1-group: ufm1"));
  EXPECT_THAT(review(graph).warnings,
              Contains(HasSubstr("is cabled to leaf8 port 7, apart from the node's other links")));
  EXPECT_THAT(flaws_in(graph), IsEmpty());
}

TEST(Infiniband, ThreeTiers) {
  FabricSample fabric;
  for (int leaf = 1; leaf <= 4; ++leaf) {
    const std::string name = "leaf" + std::to_string(leaf);
    const std::string spine = leaf <= 2 ? "spineA" : "spineB";
    fabric.cable("n" + std::to_string(leaf) + " mlx5_0", name)
        .cable(name, spine + "1")
        .cable(name, spine + "2");
  }
  fabric.cable("spineA1", "core1")
      .cable("spineB1", "core1")
      .cable("spineA2", "core2")
      .cable("spineB2", "core2");
  EXPECT_THAT(paths_in(scanned(fabric).cluster),
              ElementsAre("leaf1/spineA1-group/core1-group: n1", "leaf2/spineA1-group/core1-group: n2",
                          "leaf3/spineB1-group/core1-group: n3", "leaf4/spineB1-group/core1-group: n4"));
}

TEST(Infiniband, WhatIsSlowerByDesignIsNotAccused) {
  FabricSample fabric = FabricSample::rail_optimised(4, 1);
  // An older rack, a slower NIC for storage in each host of another, and a half-empty leaf with half the
  // uplinks.
  for (const char* host : {"n13", "n14", "n15", "n16"})
    fabric.set_rate(std::string(host) + " mlx5_0", "leaf4", "4xHDR");
  for (const char* host : {"n1", "n2", "n3"}) fabric.cable(std::string(host) + " mlx5_9", "leaf1", "2xNDR");
  fabric.cable("n17 mlx5_0", "leaf5").cable("n18 mlx5_0", "leaf5").cable("leaf5", "spine1");
  const Graph graph = scanned(fabric);
  EXPECT_THAT(flaws_in(graph), IsEmpty());
  EXPECT_THAT(review(graph).warnings, Contains("leaf4 has host links at 4xHDR, where most are at 4xNDR"));
  EXPECT_THAT(review(graph).warnings, Contains(HasSubstr("leaf5 has 1 uplink")));
}

TEST(Infiniband, SwitchesWithOneDescriptionStayApart) {
  const Graph graph = read_source(
      "ibwarn: [7] mad_rpc: timed out\nSwitch 8 \"S-01\" # \"Quantum Mellanox\"\n[1] \"H-0a\"[1](a) # \"a "
      "HCA-1\" lid 1 4xHDR\n \n"
      "Switch 8 \"S-02\" # \"Quantum Mellanox\"\n[1] \"H-0b\"[1](b) # \"b HCA-1\" lid 2 4xHDR\n[2] "
      "\"S-02\"[3] # \"Quantum Mellanox\" lid 3 4xHDR",
      "f");
  EXPECT_THAT(paths_in(graph.cluster), ElementsAre("Quantum-Mellanox-0x0000000000000001: a",
                                                   "Quantum-Mellanox-0x0000000000000002: b"));
  EXPECT_THAT(review(graph).warnings,
              ElementsAre(HasSubstr("the scan met 1 error"), HasSubstr("may be cut short"),
                          HasSubstr("is cabled to itself")));
}

TEST(Infiniband, ALaterScanReplacesAnEarlierOneAndErrorCountersFindTheirLink) {
  FabricSample fabric = FabricSample::rail_optimised(3, 1);
  const Graph before = scanned(fabric);
  const Graph errors = read_source(
      "Errors for 0x2 \"leaf1\"\n   GUID 0x2 port ALL: [SymbolErrorCounter == 9]\n   GUID 0x2 port 3: "
      "[SymbolErrorCounter == 9]\n",
      "e");
  const Graph merged =
      merge({{"a", before},
             {"b", read_source(fabric.set_rate("leaf2", "spine1", "").iblinkinfo(false), "b")},
             {"e", errors}});
  EXPECT_EQ(merged.links.size(), before.links.size() - 1);
  EXPECT_THAT(flaws_in(merged), ElementsAre("leaf2 MissingUplink"));
  EXPECT_THAT(review(merged).warnings,
              ElementsAre("leaf1 port 3, to n3 mlx5_0, has counted errors: [SymbolErrorCounter == 9]"));
}

TEST(Infiniband, NamesTheLineAndTheCause) {
  for (const auto& wrong :
       {std::pair("Switch 8 \"S-01\" # \"s\"\n[1] \"H-0a", "f:2: expected a port"),
        {"caguid=0x1\n[1] \"S-01\"[1]\n", "f:2: expected a Switch or Ca line"},
        {"caguid=0x1\nCa 1 \"H-0", "f:2: expected a device"},
        {"CA 1 1 0x1 4x NDR - SW 2", "f:1: expected a port"},
        {"CA: a b1:\n 0x1 1 1[ ] ==( 4X 10.0 Gbps Active/ LinkUp)==> ", "f:2: expected the port's far end"},
        {"Ca 1 \"H-01\" # \"MT4129 ConnectX7 Mellanox\"", "f lists no node\nf: no host is named"}}) {
    EXPECT_THAT(test::refusal([&] { read_inventory(wrong.first, "f"); }), HasSubstr(wrong.second));
  }
}

}  // namespace
}  // namespace muster::topology
