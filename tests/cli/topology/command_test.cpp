#include "support/muster.h"

namespace muster::test {
namespace {

using TopologyCommand = MusterTest;

constexpr const char* kScan =
    "CA 1 1 0xa 4x NDR - SW 9 1 0x1 ( 'n1 mlx5_0' - 'leaf1' )\nCA 2 1 0xb 4x NDR - SW 9 2 0x1 ( 'n2 mlx5_0' "
    "- 'leaf1' )\n";
constexpr const char* kNarrowLink = "CA 3 1 0xc 1x NDR - SW 9 3 0x1 ( 'n3 mlx5_0' - 'leaf1' )\n";

TEST_F(TopologyCommand, DrawsTheTreeOfSeveralSources) {
  const std::string tree = folder.write(
      "topology.conf",
      "\xEF\xBB\xBFSwitchName=a Nodes=n[1-2]\r\nSwitchName=b Nodes=n3\r\nSwitchName=top Switches=a,b");
  const Ended ended =
      muster({"topology", "show", "--inventory", tree, "--inventory", "-"}, "BlockName=rack Nodes=n[2-4]");
  EXPECT_EQ(ended.status, 0) << ended.errors;
  EXPECT_EQ(ended.output, R"(4 nodes, 1 clique, 3 switches, 5 links

Switches
  top (3 nodes)
  ├─ a (2 nodes)  n[1-2]
  └─ b (1 node)  n3
  under no known switch: n4

Cliques
  rack     3 nodes  n[2-4]
  in none  1 node   n1
)");
}

TEST_F(TopologyCommand, CheckPassesOnlyWhatItCouldCheck) {
  EXPECT_EQ(muster({"topology", "check", "-"}, kScan).status, 0);
  EXPECT_EQ(muster({"topology", "check", "-"}, "SwitchName=a Nodes=n1").status, 3);
  const Ended failed = muster({"topology", "check", "-", "-o", "json"}, std::string(kScan) + kNarrowLink);
  EXPECT_EQ(failed.status, 1);
  EXPECT_THAT(failed.named("findings"), ElementsAre("n3 NarrowLink"));
}

TEST_F(TopologyCommand, WritesTheFileAloneToStandardOutput) {
  const Ended ended = muster({"topology", "write", "--format", "tree", "--hosts", "n[2-3]", "-"},
                             std::string(kScan) + kNarrowLink);
  EXPECT_EQ(ended.output, "# Written by muster topology.\nSwitchName=leaf1 Nodes=n[2-3]\n");
  EXPECT_THAT(ended.errors, HasSubstr("runs at 1xNDR"));
  const Ended labels = muster({"topology", "write", "--format", "labels", "-o", "json", "-"}, kScan);
  EXPECT_THAT(muster({"topology", "show", "-"}, labels.output).output, HasSubstr("leaf1 (2 nodes)  n[1-2]"));
}

TEST_F(TopologyCommand, ARunTakesSeveralInventories) {
  const Ended ended =
      certify({"--backend", "sim", "--inventory", folder.write("hosts", "n[1-4] gpus=4 model=NVIDIA-GB200"),
               "--inventory", folder.write("blocks", "BlockName=a Nodes=n[1,3]\nBlockName=b Nodes=n[2,4,9]"),
               "--category", "communication/nccl-all-reduce", "--set", "testScale=intra-rack"});
  ASSERT_EQ(ended.status, 0) << ended.errors;
  const Doc report = ended.json();
  Strings groups;
  for (const Doc& job : report["workflows"].items().at(0)["jobs"].items()) {
    if (!job.has("purpose"))
      groups.push_back(job["nodes"].items().at(0).text() + job["nodes"].items().at(1).text());
  }
  EXPECT_THAT(groups, ElementsAre("n1n3", "n2n4"));
  EXPECT_THAT(ended.errors, HasSubstr("not among the cluster's nodes: n9"));
}

TEST_F(TopologyCommand, BadUsageNamesItsCauseAndWritesNothing) {
  for (const auto& [arguments, cause] : std::vector<std::pair<Strings, std::string>>{
           {{"topology", "show"}, "name a source"},
           {{"topology", "shwo", "-"}, "did you mean 'show'"},
           {{"topology", "show", "-", "--once"}, "--once is not for topology show"},
           {{"topology", "write", "-"}, "needs --format"},
           {{"topology", "write", "-", "--format", "block"}, "no node is in a clique"},
           {{"topology", "write", "-", "--format", "block", "--block-sizes", "4,6"},
            "--block-sizes: the block size 6"},
           {{"topology", "show", "--hosts", "n[1-99999999999]"}, "more than 500000 names"},
           {{"topology", "sync", "-", "--once"}, "needs --to"},
           {{"topology", "sync", "-", "--to", "slurm"}, "standard input cannot be followed"}}) {
    const Ended ended = muster(arguments, kScan);
    EXPECT_EQ(ended.status, 2) << cause;
    EXPECT_THAT(ended.errors, HasSubstr(cause));
    EXPECT_EQ(ended.output, "");
  }
}

}  // namespace
}  // namespace muster::test
