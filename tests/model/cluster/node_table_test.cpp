#include <fmt/core.h>
#include <gmock/gmock.h>

#include "base/random.h"
#include "model/cluster/inventory.h"
#include "model/cluster/labels.h"
#include "model/cluster/topology/checks.h"
#include "model/cluster/topology/sources.h"
#include "support/refusal.h"

namespace muster {
namespace {

/// Each node with its GPUs, and ! if it is not ready or * if it is cordoned.
std::string listed_in(std::string_view text) {
  const Cluster cluster = read_inventory(text, "f");
  return join(each_of(cluster.nodes(),
                      [](const Node& node) {
                        return fmt::format("{}:{}{}{}", node.name, node.gpus.value_or(0),
                                           node.not_ready.empty() ? "" : "!", node.cordoned ? "*" : "");
                      }),
              " ");
}

TEST(NodeTables, SlurmsListsGiveStatesAndGpus) {
  EXPECT_EQ(
      listed_in("Tue Jan 05 10:00:00 2027\nPARTITION AVAIL TIMELIMIT NODES STATE NODELIST\n"
                "a* up 1:00 2 idle n[1,3]\na* up 1:00 1 down* n2\nb up 1:00 1 drain n4\nb up 1:00 1 idle n1\n"
                "c up 1:00 0 n/a\n"),
      "n1:0 n2:0! n3:0 n4:0*");
  EXPECT_EQ(listed_in("NODELIST|GRES\nn1|gpu:h100:8(S:0-1),shard:16\nn2|(null)\n"), "n1:8 n2:0");
  EXPECT_EQ(listed_in("REASON USER TIMESTAMP NODELIST\nbad cable again root 2027-01-05T10:00:00 n7\n"),
            "n7:0");
  EXPECT_EQ(
      listed_in(
          "NodeName=n1 Arch=x86_64\n   Gres=gpu:4\n   State=MIXED+DRAIN\n\nNodeName=n2\n   State=DOWN\n"),
      "n1:4* n2:0!");
  EXPECT_EQ(listed_in("NodeName=DEFAULT Gres=gpu:8\nNodeName=n[1-2]\nPartitionName=a Nodes=ALL State=DOWN\n"),
            "n1:8 n2:8");
}

TEST(NodeTables, AnyOrderOfColumnsAndSeparatorGivesTheSameNodes) {
  Random random(20);
  for (int trial = 0; trial < 200; ++trial) {
    const std::string separator = Strings{",", ";", "\t", "   ", " | ", ", "}[random.below(6)];
    const std::string name = Strings{"NAME", "hostname", "NodeName", "HOST"}[random.below(4)];
    std::vector<Strings> columns = {{name, "n1", "n2"}, {"GPUS", "8", "4"}, {"rack", "r1", "r2"}};
    random.shuffle(columns);
    std::string text = random.below(2) == 0 ? "# exported\n\n" : "";
    for (size_t row = 0; row < 3; ++row)
      text += join(each_of(columns, [&](const Strings& column) { return column[row]; }), separator) + "\n";
    ASSERT_EQ(listed_in(text), "n1:8 n2:4") << text;
    EXPECT_EQ(read_inventory(text, "f").find("n2")->labels.at("rack"), "r2");
  }
}

TEST(NodeTables, SlurmsFormsAgreeOnAnyCluster) {
  struct State {
    const char* of_sinfo;
    const char* of_scontrol;
    const char* mark;
  };
  const std::vector<State> states = {{"idle", "IDLE", ""},
                                     {"mix", "MIXED", ""},
                                     {"idle~", "IDLE+CLOUD+POWERED_DOWN", ""},
                                     {"drng", "ALLOCATED+DRAIN", "*"},
                                     {"down*", "DOWN+NOT_RESPONDING", "!"},
                                     {"alloc*", "ALLOCATED+NOT_RESPONDING", "!"}};
  Random random(21);
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<Strings> columns = {{"NODELIST"}, {"STATE"}, {"GRES"}, {"PARTITION"}};
    const std::string between = Strings{" ", "\n   "}[random.below(2)];
    std::string shown;
    Strings truth;
    for (size_t node = 0, count = 1 + random.below(9); node < count; ++node) {
      const State& state = states[random.below(states.size())];
      const size_t gpus = random.below(9);
      const Strings forms = {fmt::format("gpu:{}", gpus), fmt::format("gpu:h100:{}(S:0,1),shard:16", gpus),
                             fmt::format("gpu:a:{},gpu:b:{}", gpus / 2, gpus - gpus / 2)};
      const Strings row = {fmt::format("n{}", node), state.of_sinfo,
                           gpus == 0 ? "(null)" : forms[random.below(3)], "a*"};
      for (size_t at = 0; at < row.size(); ++at) columns[at].push_back(row[at]);
      shown +=
          join(Strings{"NodeName=" + row[0], "Gres=" + row[2], fmt::format("State={}", state.of_scontrol)},
               between) +
          "\n";
      truth.push_back(fmt::format("{}:{}{}", row[0], gpus, state.mark));
    }
    random.shuffle(columns);
    std::string table;
    for (size_t row = 0; row <= truth.size(); ++row)
      table += join(each_of(columns, [&](const Strings& column) { return column[row]; }), "  ") + "\n";
    ASSERT_EQ(listed_in(table), join(truth, " ")) << table;
    ASSERT_EQ(listed_in(shown), join(truth, " ")) << shown;
  }
}

TEST(NodeTables, ASpreadsheetsTitleAndTotalAreNoNodes) {
  EXPECT_EQ(listed_in("Row 7 as built;;\n;;\nRack;Host name;GPUs\nr1;n1;8.0\n;Total;8\n"), "n1:8");
}

TEST(NodeTables, WhatListsNoNodesIsRefusedByName) {
  for (const auto& [text, cause] :
       {std::pair("PARTITION AVAIL NODES\na up 4\n", "headed 'PARTITION AVAIL NODES'"),
        {"JOBID NAME USER NODELIST(REASON)\n7 train a n1\n", "no list of nodes"},
        {"\tGPU0\tCPU Affinity\nGPU0\t X \t0-7\n", "topo -m"},
        {"CA 'mlx5_0'\n\tPort 1:\n", "ibstat"},
        {"rack,host\nr1,\n", "f:2: the row has no host"}})
    EXPECT_THAT(test::refusal([table = text] { listed_in(table); }), testing::HasSubstr(cause));
  EXPECT_EQ(listed_in("node\nhost gpus=2\n"), "host:2 node:0");
}

TEST(NodeTables, SlicedAndSharedGpusAreCountedAsWholeOnes) {
  const auto gpus_of = [](const Labels& labels, const std::map<std::string, int64_t>& resources) {
    Node node{.labels = labels, .resources = resources};
    node.labels[kGpuCountLabel] = "8";
    interpret_labels(node);
    return node.gpus;
  };
  const Labels mixed = {{"nvidia.com/mig.strategy", "mixed"}};
  EXPECT_EQ(gpus_of(mixed, {{kGpuResource, 7}, {"nvidia.com/mig-1g.10gb", 0}}), 7);
  EXPECT_EQ(gpus_of(mixed, {{kGpuResource, 7}, {"nvidia.com/mig-1g.10gb", 7}}), 8);
  EXPECT_EQ(
      gpus_of({{"nvidia.com/mig-1g.10gb.count", "14"}}, {{kGpuResource, 6}, {"nvidia.com/mig-1g.10gb", 7}}),
      7);
  EXPECT_EQ(gpus_of({{"nvidia.com/gpu.replicas", "2"}}, {{kGpuResource, 0}, {kSharedGpuResource, 16}}), 8);
}

TEST(NodeTables, WhatAFileSaysOfItsLinksIsKept) {
  const auto reviewed = [](const std::string& text) {
    return topology::review(topology::read_source(text, "f"));
  };
  const auto link = [](const char* state, const char* note) {
    return fmt::format(
        "Switch: 0x1 leaf:\n 3 1[  ] ==( 4X 25.78125 Gbps {}/  LinkUp)==> 5 1[  ] \"n1 mlx5_0\" ({})\n",
        state, note);
  };
  EXPECT_TRUE(reviewed(link("Active", " ")).flaws.empty());
  EXPECT_THAT(reviewed(link("Active", " Could be 53.125 Gbps")).flaws.at(0).message,
              testing::EndsWith("both ends can do 53.125 Gbps"));
  EXPECT_EQ(reviewed(link("Armed", " ")).flaws.at(0).reason, "PortNotActive");
  EXPECT_THAT(reviewed("SwitchName=a Nodes=n[1-8]\nSwitchName=b Nodes=n[8-12]\n").warnings,
              testing::Contains(testing::HasSubstr("n8 is also listed under")));
}

}  // namespace
}  // namespace muster
