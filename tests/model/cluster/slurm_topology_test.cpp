#include <fmt/core.h>
#include <gmock/gmock.h>

#include "model/cluster/fabric_sample.h"
#include "model/cluster/inventory.h"
#include "model/cluster/topology/slurm_readers.h"
#include "model/cluster/topology/slurm_writer.h"
#include "model/cluster/topology/sources.h"
#include "support/refusal.h"

namespace muster::topology {
namespace {

using test::paths_in;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

const std::string rack_uuid = "7f3c2a10-5b4e-4d6a-9c1e-2b8f0e6d4a91";

SlurmFile written(const std::string& source, const SlurmStyle& style = {}) {
  SlurmFile file = write_slurm_file(read_source(source, "f"), style);
  file.text.erase(0, std::string_view(kSlurmFileHeading).size());
  return file;
}

TEST(SlurmTopology, TheConfFileScontrolAndYamlGiveTheSameTree) {
  for (const char* text :
       {"SwitchName=l1 Nodes=n[01-02]\nSwitchName=l2\u00a0Nodes=n03,n04\nSwitchName=top Switches=l[1-2]\n",
        "# ours\n  switchname = top\tSWITCHES=\"l1,l2\" LinkSpeed=9 # root\n\nSwitchName=l1 "
        "Nodes=n01,\\\nn02\nSwitchName=l2 \\\n Nodes=n0[3-4]",
        "SwitchName=l1 Level=0 LinkSpeed=1 Nodes=n[01-02]\nSwitchName=l2 Level=0 LinkSpeed=1 Nodes=n[03-04]\n"
        "SwitchName=top Level=1 LinkSpeed=1 Nodes=n[01-04] Switches=l[1-2] New=1\n",
        "---\n- topology: other\n  tree: {switches: [{switch: x, nodes: n01}]}\n- topology: flat\n  flat: "
        "true\n"
        "- topology: main\n  cluster_default: true\n  tree:\n    switches:\n    - switch: top\n      "
        "children: l[1-2]\n"
        "    - switch: l1\n      nodes: n[01-02]\n    - switch: l2\n      nodes: [n03, n04]\n"}) {
    EXPECT_THAT(paths_in(read_inventory(text, "f")), ElementsAre("l1/top: n[01-02]", "l2/top: n[03-04]"))
        << text;
  }
}

TEST(SlurmTopology, UnevenTreesAndNodesUnderSeveralLeaves) {
  EXPECT_THAT(
      paths_in(read_inventory(
          "SwitchName=a Nodes=n[1-2]\nSwitchName=b Nodes=n[1-2]\nSwitchName=c Nodes=n3\n"
          "SwitchName=mid Switches=a,b\nSwitchName=no-topology Nodes=n4\nSwitchName=top Switches=mid,c",
          "f")),
      ElementsAre(": n4", "a-group/mid/top: n[1-2]", "c/top: n3"));
}

TEST(SlurmTopology, ABlockIsTheCliqueThatItsCommentNames) {
  const Cluster cluster = read_inventory(
      fmt::format(
          "# b1={0}.7\nBlockName=b1 Nodes=n1\n# ClusterUUID and CliqueID: {0} 32766\nBlockName=b2 Nodes=n2\n"
          "BlockName=pad\nBlockName=b3 Nodes=n3\n# b4=00000000-0000-0000-0000-000000000000.0\nBlockName=b4 "
          "Nodes=n4\nBlockSizes=1,4",
          rack_uuid),
      "f");
  EXPECT_EQ(cluster.find("n1")->clique, rack_uuid + ".7");
  EXPECT_EQ(cluster.find("n2")->clique, rack_uuid + ".32766");
  EXPECT_EQ(cluster.find("n3")->clique, "b3");
  EXPECT_EQ(cluster.find("n4")->clique, "");
}

TEST(SlurmTopology, WhatScontrolPrintsPlacesAClustersNodes) {
  Cluster cluster = read_inventory("n[1-3]", "f");
  apply_slurm_topology("No topology information available\n", cluster);
  apply_slurm_topology(
      "SwitchName=s Level=0 LinkSpeed=1 Nodes=n[1-2,9]\nBlockName=b1 BlockIndex=0 Nodes=n[2-3] BlockSize=2\n"
      "BlockName=b2 BlockIndex=1 BlockSize=2\nAggregatedBlock=b[1-2] BlockIndex=2 Nodes=n[2-3] BlockSize=4\n",
      cluster);
  EXPECT_THAT(paths_in(cluster), ElementsAre(": n3", "s: n[1-2]"));
  EXPECT_EQ(cluster.find("n1")->clique, "");
  EXPECT_EQ(cluster.find("n3")->clique, "b1");
}

TEST(SlurmTopology, ABrokenFileGetsItsLineAndCause) {
  const std::string leaf = "SwitchName=a Nodes=n1\n";
  std::string deep = leaf + "SwitchName=s0 Switches=a\n";
  for (int i = 1; i < 40; ++i) deep += fmt::format("SwitchName=s{} Switches=s{}\n", i, i - 1);
  for (const auto& wrong : std::vector<std::pair<std::string, std::string>>{
           {leaf + "SwitchName=top Switches=a,b",
            "f:2: the switch 'top' has the child 'b', which is not defined"},
           {fmt::format("{0}\n{0}", leaf), "f:3: the switch 'a' is already defined on line 1"},
           {leaf + "SwitchName=x Switches=y,a\nSwitchName=y Switches=x",
            "f:2: the switch 'x' is below itself"},
           {leaf + "SwitchName=x Nodes=n2 Switches=a", "f:2: the switch 'x' has both nodes and switches"},
           {leaf + "SwitchName=x Node=n2", "f:2: unknown key 'Node'; did you mean 'Nodes'?"},
           {"SwichName=x Nodes=n2\n" + leaf,
            "f:1: a line cannot start with 'SwichName'; did you mean 'SwitchName'?"},
           {leaf + "SwitchName=x Nodes=n2, n3", "f:2: expected KEY=VALUE, found 'n3'"},
           {leaf + "SwitchName=x Nodes=n[2-", "f:2: bad host list 'n[2-'"},
           {leaf + "SwitchName=x Nodes=$(id)", "f:2: '$(id)' is not a node name"},
           {leaf + "SwitchName=xNodes=n2", "f:2: a space is missing in 'xNodes=n2'"},
           {leaf + "SwitchName= Nodes=n2", "f:2: the switch has no name"},
           {leaf + "Include more.conf", "f:2: Include is not followed"},
           {"SwitchName=" + std::string(65, 's') + " Nodes=n1", "f:1: a switch's name may have at most 64"},
           {"SwitchName=a Nodes=n[1-999999]x[1-999999999999]", "more than 500000 names"},
           {deep, "more than 16 tiers"},
           {"BlockName=b Nodes=n1\nBlockSizes=4,12", "f:2: the block size 12 is not 4 times"},
           {"BlockName=b Nodes=n1\nBlockSizes=-1", "f:2: the block size '-1' is not a number"},
           {"BlockSizes=4", "f lists no node"},
           {"- topology: t\n  clusterDefault: true\n  flat: true",
            "f:2: unknown key 'clusterDefault'; did you mean 'cluster_default'?"},
           {"- topology: t\n  flat: true\n  tree: {switches: []}", "f:1: a topology has exactly one of"},
           {"- topology: t\n  tree:\n    switches:\n    - switch: a\n      children: b",
            "f:4: the switch 'a' has the child 'b'"}}) {
    EXPECT_THAT(test::refusal([&] { read_inventory(wrong.first, "f"); }), HasSubstr(wrong.second));
  }
}

TEST(SlurmWriter, ATreeHasOneRootAndPlacesEveryNode) {
  const char* hosts =
      "compute-[001-002] leaf=a spine=s\ncompute-003 leaf=a\ncompute-004 leaf=b spine=s\nlogin";
  const std::string text = written(hosts).text;
  EXPECT_EQ(text,
            "SwitchName=a Nodes=compute-[001-003]\nSwitchName=b Nodes=compute-004\n"
            "SwitchName=no-topology Nodes=login\nSwitchName=s Switches=a,b,no-topology\n");
  EXPECT_EQ(written(text).text, text);
  hosts = "n1 leaf=a\nn2 leaf=b";
  EXPECT_THAT(written(hosts).text, testing::EndsWith("SwitchName=root Switches=a,b\n"));
  EXPECT_THAT(written(hosts, {.one_root = false}).text, Not(HasSubstr("root")));
}

TEST(SlurmWriter, EmptyBranchesArePruned) {
  EXPECT_EQ(
      written("SwitchName=a Nodes=n1\nSwitchName=b\nSwitchName=c Switches=b\nSwitchName=top Switches=a,c")
          .text,
      "SwitchName=a Nodes=n1\nSwitchName=top Switches=a\n");
}

TEST(SlurmWriter, NamesThatSlurmWouldMisreadAreChangedEverywhereButNeverANodes) {
  const SlurmFile file =
      written(fmt::format("n123456789012345678901 leaf=sw123456789012345678901 spine=x\nn2 leaf=a,b[1] "
                          "spine=x\nn3 leaf=x spine=x\nn4 leaf={} spine=x",
                          std::string(70, 'l')));
  EXPECT_THAT(file.text, HasSubstr("SwitchName=sw123456789012345678901_ Nodes=n123456789012345678901\n"));
  EXPECT_THAT(file.text, HasSubstr("# a_b_1_=a,b[1]\nSwitchName=a_b_1_ Nodes=n2\n"));
  EXPECT_THAT(file.text, testing::EndsWith(",sw123456789012345678901_,x\n"));
  EXPECT_THAT(file.warnings, ElementsAre(HasSubstr("more than 18 digits: n123456789012345678901")));
  EXPECT_EQ(read_inventory(file.text, "f").find("n3")->switches, (Strings{"x", "x-2"}));
}

TEST(SlurmWriter, BlocksFollowTheSwitchesAndNameTheirCliques) {
  const std::string hosts = fmt::format(
      "n[1-8] clique={0}.1 leaf=b\nn[9-17] clique={0}.2 leaf=a\nn[18-25] clique={0}.3 leaf=b\ncpu1",
      rack_uuid);
  const SlurmFile file = written(hosts, {.form = SlurmForm::kBlock});
  EXPECT_EQ(file.text, fmt::format("# block001={0}.2\nBlockName=block001 Nodes=n[9-17]\n# "
                                   "block002={0}.1\nBlockName=block002 Nodes=n[1-8]\n"
                                   "# block003={0}.3\nBlockName=block003 Nodes=n[18-25]\nBlockSizes=8,16\n",
                                   rack_uuid));
  EXPECT_THAT(file.warnings, ElementsAre("in no clique, and so in no block: cpu1"));
  const SlurmFile sized = written(hosts, {.form = SlurmForm::kBlock, .block_sizes = {9, 36}});
  EXPECT_THAT(sized.text, testing::EndsWith("BlockSizes=9,36\n"));
  EXPECT_THAT(sized.warnings.at(0), HasSubstr("has 8 nodes, fewer than the block size of 9"));
}

TEST(SlurmWriter, WithoutACliqueNoBlockFileIsWritten) {
  EXPECT_THAT(test::refusal([] { written("n[1-4] leaf=a", {.form = SlurmForm::kBlock}); }),
              HasSubstr("no node is in a clique"));
}

TEST(SlurmWriter, ACliqueWhoseHostsGiveTwoNamesIsReportedAndTheOthersAreWritten) {
  const SlurmFile file = written("r008-n1 r031-n1 clique=mixed\nr009-n[1-2] clique=sound",
                                 {.form = SlurmForm::kBlock, .block_name_pattern = "^(r[0-9]+)-"});
  EXPECT_EQ(file.text,
            "# block001=mixed\nBlockName=block001 Nodes=r008-n1,r031-n1\n# r009=sound\nBlockName=r009 "
            "Nodes=r009-n[1-2]\nBlockSizes=2,4\n");
  EXPECT_THAT(file.warnings, ElementsAre(HasSubstr("the hosts of mixed (r008-n1,r031-n1) give no one name")));
  EXPECT_THAT(test::refusal([] { written("a clique=c", {.block_name_pattern = "r[0-9]"}); }),
              HasSubstr("it has no group"));
}

TEST(SlurmWriter, ASourcesBlocksKeepTheirNamesOrderPaddingAndSizes) {
  const char* text = "BlockName=z Nodes=n[3-4]\nBlockName=pad\nBlockName=a Nodes=n[1-2]\nBlockSizes=2,8\n";
  EXPECT_EQ(written(text, {.form = SlurmForm::kBlock}).text, text);
}

TEST(SlurmWriter, InATreeACliqueIsALeafUnderTheSwitchThatItsNodesShare) {
  const std::string hosts = fmt::format(
      "n1 clique={0}.1 leaf=a spine=s\nn2 clique={0}.1 leaf=b spine=s\nn3 clique={0}.2 leaf=b spine=s\nn4 "
      "leaf=b",
      rack_uuid);
  const std::string text = written(hosts).text;
  EXPECT_EQ(text, fmt::format("# block001={0}.1\nSwitchName=block001 Nodes=n[1-2]\n# "
                              "block002={0}.2\nSwitchName=block002 Nodes=n3\n"
                              "SwitchName=b-nodes Nodes=n4\nSwitchName=b "
                              "Switches=b-nodes,block002\nSwitchName=s Switches=b,block001\n",
                              rack_uuid));
  EXPECT_EQ(read_inventory(text, "f").find("n3")->clique, rack_uuid + ".2");
  EXPECT_EQ(written(text).text, text);
  EXPECT_THAT(written(hosts, {.cliques_as_leaves = false}).text, HasSubstr("SwitchName=b Nodes=n[2-4]\n"));
}

TEST(SlurmWriter, YamlHasSlurmsKeysAndReadsBack) {
  const std::string text =
      written("n[1-2] clique=c leaf=007", {.form = SlurmForm::kYaml, .cliques_as_leaves = false}).text;
  EXPECT_EQ(text, R"(---
- topology: tree
  cluster_default: false
  tree:
    switches:
      - switch: "007"
        nodes: "n[1-2]"
- topology: block
  cluster_default: true
  block:
    block_sizes: [2]
    blocks:
      # block001=c
      - block: "block001"
        nodes: "n[1-2]"
)");
  const Cluster cluster = read_inventory(text, "f");
  EXPECT_THAT(paths_in(cluster), ElementsAre("007: n[1-2]"));
  EXPECT_EQ(cluster.find("n2")->clique, "c");
}

}  // namespace
}  // namespace muster::topology
