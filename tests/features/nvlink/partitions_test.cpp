#include "features/nvlink/model/hosts.h"
#include "features/nvlink/model/layout.h"
#include "features/nvlink/model/metrics.h"
#include "features/nvlink/model/wiring.h"
#include "racks.h"
#include "support/refusal.h"

namespace muster::nvlink {
namespace {

TEST(Members, AreReadAsPeopleWriteThem) {
  const auto read = [](const std::string& text) {
    Strings found;
    for (const PartitionMember& member : parse_members({text}))
      found.push_back(member.host + "/" + format_numbers(member.gpus));
    return join(found, " ");
  };
  EXPECT_EQ(read("worker2"), "worker2/");
  EXPECT_EQ(read("worker2:0-3"), "worker2/0-3");
  EXPECT_EQ(read("n[01,03]:2,0,1,7"), "n01/0-2,7 n03/0-2,7");
  EXPECT_EQ(read("a,b:1, 3 c"), "a/ b/1,3 c/");
  for (const char* bad :
       {"", ":0", "a:", "a:x", "a:3-1", "a:-1", "a:0-99999999999", "a[1", "a;b", "n[1-400000]:0-9"})
    EXPECT_THAT(test::refusal([&] { parse_members({bad}); }), HasSubstr("is not a member")) << bad;
}

TEST(Members, AbridgedOnesCanBeReadBack) {
  const std::string text = abridge({"a1:0-3", "a2:0-3", "a3:0,2", "b1:0-3", "b2:0-3"});
  EXPECT_EQ(text, "a3:0,2 a[1-2]:0-3 b[1-2]:0-3");
  EXPECT_EQ(parse_members({text}).size(), 5U);
}

TEST(Models, EachLinkHasAPortOfItsOwn) {
  for (const auto& [model, gpus, switches] : {std::tuple("nvl8", 8U, 2), {"nvl72", 72U, 18}}) {
    const NvlinkDomain domain = describe_racks(model, {}).at(0).domain;
    EXPECT_EQ(domain.gpus.size(), gpus);
    EXPECT_EQ(domain.switches, switches);
    EXPECT_EQ(ports_per_switch(domain), 72);
    std::set<std::pair<size_t, int>> links;
    for (const SwitchPort& port : ports_of(domain)) {
      EXPECT_LT(port.link, 18);
      links.emplace(port.gpu, port.link);
    }
    EXPECT_EQ(links.size(), gpus * 18);
  }
}

TEST(Models, BadDescriptionsAreRefusedWithTheirPlace) {
  const auto read = [](const std::string& entries) {
    return test::refusal([&] { read_descriptions("domains:\n" + entries, "d.yaml"); });
  };
  EXPECT_EQ(read("- {name: a, model: nvl72, hosts: 'n[1-6]'}"), "(accepted)");
  EXPECT_EQ(read("- {name: a, model: nvl8, hosts: 'n[1-3]'}"),
            "d.yaml:2: domain a: nvl8 has room for 2 hosts, not 3");
  EXPECT_EQ(read("- {name: a, switches: 1, hosts: n1}\n- {name: b, switches: 1, hosts: [n1]}"),
            "d.yaml:3: domain b: the host n1 is given twice");
  EXPECT_THAT(read("- {name: a, hosts: n1}"), HasSubstr("give a model, or the number of switches"));
  EXPECT_THAT(read("- {name: a, hosts: n1, model: nvl8, switches: 3}"),
              HasSubstr("either a model or switches"));
  EXPECT_THAT(read("- {name: a, hosts: n1, model: nvl8, uuid: 00000000-0000-0000-0000-000000000000}"),
              HasSubstr("means no domain"));
  EXPECT_THAT(test::refusal([] {
                describe_racks("nvl8", {"a", "b", "c"});
              }),
              HasSubstr("has 2 hosts, and 3 are given"));
}

TEST(Partitions, EachRefusalHasItsCode) {
  Snapshot fabric = racks("nvl8", "n[1-2]");
  edit(fabric, Verb::kRemove, "default", {"n2"});
  EXPECT_EQ(edit(fabric, Verb::kCreate, "a", {"n2:0"}, 7), "created partition 7 (a) with n2:0, clique 7");
  EXPECT_EQ(edit(fabric, Verb::kCreate, "b", {}, 7), "NMX_ST_PARTITION_ID_IN_USE: partition 7 (a) exists");
  EXPECT_THAT(edit(fabric, Verb::kCreate, "b", {}, 1),
              HasSubstr("ID_IN_USE: 1 is the clique of the default"));
  EXPECT_THAT(edit(fabric, Verb::kCreate, "a"), HasSubstr("NMX_ST_PARTITION_NAME_IN_USE"));
  EXPECT_EQ(edit(fabric, Verb::kCreate, "b", {}, 32766), "invalid: partition ids run from 1 to 32765");
  EXPECT_THAT(edit(fabric, Verb::kCreate, "12"), HasSubstr("not a partition name"));
  EXPECT_THAT(edit(fabric, Verb::kAdd, "a", {"n2:0"}), HasSubstr("NMX_ST_RESOURCE_USED_IN_THIS_PARTITION"));
  EXPECT_EQ(edit(fabric, Verb::kAdd, "default", {"n2"}),
            "NMX_ST_GPU_IN_USE: GPU n2:0 is in partition 7; remove it there first");
  EXPECT_EQ(edit(fabric, Verb::kRemove, "a", {"n2"}),
            "NMX_ST_RESOURCE_NOT_IN_USE: GPU n2:1 is in no partition, not in partition 7");
  EXPECT_EQ(edit(fabric, Verb::kAdd, "a", {"n2:4"}), "NMX_ST_RESOURCE_BAD: domain rack1 has no GPU n2:4");
  EXPECT_THAT(edit(fabric, Verb::kDelete, "b"), HasSubstr("NMX_ST_PARTITION_ID_NOT_IN_USE"));
  EXPECT_EQ(edit(fabric, Verb::kDelete, "default", {}, 7),
            "invalid: partition 7 (a) is not called 'default'");
  EXPECT_EQ(edit(fabric, Verb::kCreate, "b"), "created partition 2 (b) with no GPU, clique 2");
  EXPECT_EQ(edit(fabric, Verb::kCreate, "c", {}, 32765),
            "created partition 32765 (c) with no GPU, clique 32765");
  EXPECT_EQ(hosts_of(fabric).at(1).disagreement, "n2:0 in clique 7, n2:1-3 in clique 0");
}

TEST(Partitions, TheDefaultOneCanBeDeletedAndMadeAgain) {
  Snapshot fabric = racks("nvl8", "n[1-2]");
  edit(fabric, Verb::kDelete, "default");
  EXPECT_EQ(in_clique(fabric.domains[0], 0), "n1:0-3 n2:0-3");
  EXPECT_EQ(edit(fabric, Verb::kCreate, "default", {"n1"}),
            "created partition 32766 (default) with n1:0-3, clique 1");
}

TEST(Partitions, TheirGpusOrNameTellTheDomain) {
  Snapshot fabric = racks("nvl8", "n[1-4]");
  EXPECT_THAT(edit(fabric, Verb::kRemove, "default", {"n[2-3]"}), HasSubstr("domain rack1 has no host n3"));
  edit(fabric, Verb::kRemove, "default", {"n3"});
  edit(fabric, Verb::kCreate, "a", {"n3"}, 7);
  EXPECT_EQ(hosts_of(fabric).at(2).clique, fabric.domains[1].uuid + ".7");
  EXPECT_NE(hosts_of(fabric).at(0).clique, hosts_of(fabric).at(3).clique);
  EXPECT_THAT(edit(fabric, Verb::kDelete, "default"), HasSubstr("there is such a partition in rack[1-2]"));
  EXPECT_THAT(edit(fabric, Verb::kDelete, "a"), HasSubstr("leaves n3:0-3 in no partition"));
}

TEST(Partitions, ACliqueCanWaitForAReset) {
  Snapshot fabric = racks("nvl8", "n[1-2]");
  fabric.domains[0].clique_needs_reset = true;
  edit(fabric, Verb::kRemove, "default", {"n2"});
  EXPECT_THAT(edit(fabric, Verb::kCreate, "a", {"n2"}, 7),
              HasSubstr("cliques change when the GPUs are reset"));
  EXPECT_EQ(in_clique(fabric.domains[0], 1), "n1:0-3 n2:0-3");
  reset_gpus(fabric, "", {"n2:0"});
  EXPECT_EQ(in_clique(fabric.domains[0], 7), "n2:0");
  EXPECT_EQ(reset_gpus(fabric, "", {}).description, "reset n2:1-3");
  EXPECT_EQ(in_clique(fabric.domains[0], 7), "n2:0-3");
}

TEST(Links, APortAndItsLinkAreOneCable) {
  Snapshot fabric = racks("nvl8", "n[1-2]");
  const auto set = [&](const LinkEdit& change) {
    return attempt(fabric, [&](Snapshot& next) { return set_links(next, change); });
  };
  set({.switch_id = 1, .numbers = {50}});
  EXPECT_EQ(hosts_of(fabric).at(1).faults(), "gpu1: 1 of 18 NVLinks is down (link 14)");
  EXPECT_EQ(health_of(fabric.domains[0], kDefaultPartition), PartitionHealth::kDegraded);
  EXPECT_THAT(set({.members = {"n2:1"}, .numbers = {14}}), HasSubstr("already down"));
  EXPECT_THAT(set({.members = {"n2:1"}, .numbers = {18}}), HasSubstr("there is no link 18"));
  set({.members = {"n1:0"}});
  EXPECT_EQ(fabric.domains[0].gpus[0].health, Health::kNoNvlink);
  EXPECT_EQ(ports_up(fabric.domains[0], 1), 62);
  set({.up = true, .members = {"n[1-2]"}});
  EXPECT_EQ(counts_of(fabric.domains[0]).unhealthy_gpus, 0);
}

TEST(Metrics, TrafficAvoidsDeadLinksAndNamesStayText) {
  Snapshot fabric = racks("nvl8", "n[1-2]");
  edit(fabric, Verb::kCreate, R"(a"} 9 \)");
  set_links(fabric, {.switch_id = 0});
  add_traffic(fabric, {{"n1", 900, 0.5}, {"elsewhere", 1, 1}});
  const std::string text = expose_metrics(fabric, {});
  EXPECT_THAT(text, HasSubstr(R"(partition_id="2",name="a\"} 9 \\",default="false"} 0)"));
  EXPECT_THAT(text,
              HasSubstr("nvswitch_tx_bytes_total{domain=\"rack1\",switch=\"0\",host=\"rack1-switch1\"} 0\n"));
  EXPECT_THAT(
      text,
      HasSubstr("nvswitch_tx_bytes_total{domain=\"rack1\",switch=\"1\",host=\"rack1-switch1\"} 3600\n"));
}

}  // namespace
}  // namespace muster::nvlink
