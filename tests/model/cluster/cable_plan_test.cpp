#include <gmock/gmock.h>

#include "base/error.h"
#include "model/cluster/topology/checks.h"
#include "model/cluster/topology/merge.h"
#include "model/cluster/topology/port_counters.h"
#include "model/cluster/topology/sources.h"

namespace muster::topology {
namespace {

const std::string kCablePlan =
    "device,port,address,peer,peerPort,peerAddress\n"
    "a1,rail0,10.0.0.1,leaf1,swp1,10.0.0.0\na2,rail0,,leaf2,swp1,\nleaf1,swp9,,spine1,swp1,\nspine1,swp2,,"
    "leaf2,swp9,\n";

Strings cables_in(const Graph& graph) {
  return each_of(graph.links, [](const Link& link) { return link.lower.label() + " " + link.upper.label(); });
}

std::string refusal_of_plan(const std::string& text) {
  try {
    read_source(text, "plan.csv");
  } catch (const InvalidInput& error) {
    return error.what();
  }
  return "";
}

TEST(CablePlan, IsReadAsSpreadsheetsSaveIt) {
  const Strings expected = {"a1:rail0 leaf1:swp1", "a2:rail0 leaf2:swp1", "leaf1:swp9 spine1:swp1",
                            "leaf2:swp9 spine1:swp2"};
  EXPECT_EQ(cables_in(read_source(kCablePlan, "plan.csv")), expected);
  const Graph saved = read_source(
      "sep=;\r\nNote;Peer Port;\"Peer\";Device;Port;Address\r\n\"rack 1; "
      "\"\"top\"\"\";swp1;leaf1;a1;rail0;10.0.0.1/31\r\n;;;;;\r\n"
      ";swp1;leaf2;a2;rail0\r\n;swp1;spine1;leaf1;swp9\r\n;swp9;leaf1;spine1;swp1\r\n; swp9 "
      ";leaf2;spine1;swp2",
      "plan.csv");
  EXPECT_EQ(cables_in(saved), expected);
  EXPECT_EQ(saved.links[0].lower.address, "10.0.0.1");
  EXPECT_THAT(saved.cluster.find("a2")->switches, testing::ElementsAre("leaf2", "spine1"));
}

TEST(CablePlan, NamesTheRowAndTheCause) {
  EXPECT_EQ(refusal_of_plan(kCablePlan + "a3,rail0,,leaf1,swp1,\n"),
            "plan.csv: row 6: leaf1:swp1 is cabled to both a1:rail0 and a3:rail0");
  EXPECT_EQ(refusal_of_plan(kCablePlan + "a3,rail0,10.0.0,leaf1,swp2,\n"),
            "plan.csv: row 6: '10.0.0' is not an IP address");
  EXPECT_EQ(refusal_of_plan(kCablePlan + "a3,rail0\n"),
            "plan.csv: row 6: a cable needs a device and a port at each end");
  EXPECT_THAT(refusal_of_plan("device,peer,peerPort\n"), testing::HasSubstr("needs the columns"));
}

TEST(CablePlan, TheRunsNodesAreItsHostsAndOtherHostsAreNoSwitches) {
  Graph chosen = read_source("x1", "--hosts");
  chosen.basis = Basis::kChoice;
  const Graph merged =
      merge({{"--hosts", chosen},
             {"plan",
              read_source("device,port,peer,peerPort\nx1,A,leaf,1\nx2,A,leaf,2\nleaf,9,spine,1\n", "plan")}});
  EXPECT_THAT(each_of(merged.switches, &Switch::name), testing::ElementsAre("leaf", "spine"));
  EXPECT_THAT(merged.cluster.nodes().at(0).switches, testing::ElementsAre("leaf", "spine"));
}

TEST(Lldp, AHostThatIsPluggedInElsewhereIsAFinding) {
  // As lldpctl 1.0.16 writes one interface and several, with a port's name and with its MAC address.
  const std::string one =
      R"({"lldp": {"interface": {"rail0": {"via": "LLDP", "chassis": {"LEAF1.example.com": {"id": {"type": "mac"}}},
      "port": {"id": {"type": "ifname", "value": "swp1"}}}}}})";
  const std::string several =
      "a2: {\na2:   \"lldp\": {\"interface\": [{\"rail0\": {\"chassis\": {\"leaf1\": {}},\n"
      "a2:  \"port\": {\"id\": {\"type\": \"mac\", \"value\": \"6a:ab:2b:e5:5f:0c\"}, \"descr\": "
      "\"swp2\"}}}]}\na2: }\n";
  const Graph merged = merge({{"plan", read_source(kCablePlan, "plan")},
                              {"a1", read_source(one, "a1.json")},
                              {"all", read_source(several, "all.txt")}});
  ASSERT_EQ(merged.neighbours.size(), 2);
  EXPECT_THAT(each_of(review(merged).flaws, &Flaw::message),
              testing::ElementsAre("a2:rail0 is plugged into leaf1:swp2, and is planned for leaf2:swp1"));
  EXPECT_THAT(cables_in(merge({{"all", read_source(several, "all.txt")}})),
              testing::ElementsAre("a2:rail0 leaf1:swp2"));
}

TEST(PortCounters, PerfqueryGivesGrowthOnlyForPortsThatWereReadTwice) {
  const Graph fabric = read_source(
      "Switch 8 \"S-1\" # \"leaf\" base port 0 lid 6 lmc 0\n[1] \"H-2\"[1] # \"n1 mlx5_0\" lid 16 4xQDR\n[2] "
      "\"H-3\"[1] # \"n2 mlx5_0\" lid 17 4xQDR\n",
      "scan");
  const auto reading = [](const std::string& text) { return read_source(text, "perfquery").port_errors; };
  const std::string first =
      "# Port counters: Lid 6 port 1 (CapMask: 0x1300)\nPortXmitWait:....77\nSymbolErrorCounter:......";
  const auto growth =
      growth_between(fabric, reading(first + "3\n"),
                     reading(first + "45\n# Port counters: Lid 17 port 1\nSymbolErrorCounter:...9\n"));
  ASSERT_EQ(growth.size(), 1);
  EXPECT_EQ(growth[0].increase, 42);
  EXPECT_EQ(fabric.links[growth[0].end.link].upper.label(), "leaf:1");
}

}  // namespace
}  // namespace muster::topology
