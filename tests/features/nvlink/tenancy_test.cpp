#include "features/nvlink/model/tenancy.h"

#include "base/files.h"
#include "features/nvlink/model/layout.h"
#include "racks.h"
#include "support/paths.h"

namespace muster::nvlink {
namespace {

std::string apply_text(Snapshot& snapshot, const std::string& text) {
  return attempt(snapshot,
                 [&](Snapshot& next) { return apply_tenancies(next, read_tenancies(text, "t.yaml")); });
}

Strings drift_of(const NvlinkDomain& domain) {
  Strings lines;
  for (const Difference& difference : differences(domain, domain.declared.value()))
    lines.push_back(difference.words);
  return lines;
}

TEST(Tenants, TheExamplesWorkTogether) {
  Snapshot fabric =
      snapshot_of(read_descriptions(read_file(test::source_path("examples/fabric-domains.yaml")), "d"));
  const std::string tenants = read_file(test::source_path("examples/fabric-tenants.yaml"));
  EXPECT_THAT(apply_text(fabric, tenants),
              HasSubstr("move worker[1-16]:0-3 from partition 32766 (default) to partition 7"));
  EXPECT_EQ(in_clique(fabric.domains[0], 2), "worker17:0-3");
  EXPECT_EQ(in_clique(fabric.domains[0], 1), "worker18:0-3");
  EXPECT_EQ(apply_text(fabric, tenants), "nothing to change");
}

TEST(Tenants, SwapGpusInOneStepAndKeepTheirIds) {
  Snapshot fabric = racks("nvl8", "n[1-2]");
  apply_text(fabric, "partitions: [{name: a, members: n1}, {name: b, members: n2}]");
  apply_text(
      fabric,
      "partitions: [{name: new}, {name: b, members: n1}, {name: a, members: 'n2:0-1'}]\nunlisted: none");
  EXPECT_EQ(fabric.domains[0].partitions, (std::vector<Partition>{{2, "a"}, {3, "b"}, {4, "new"}}));
  EXPECT_EQ(in_clique(fabric.domains[0], 3), "n1:0-3");
  EXPECT_EQ(in_clique(fabric.domains[0], 0), "n2:2-3");
}

TEST(Tenants, DriftIsWhatWouldMendIt) {
  Snapshot fabric = racks("nvl8", "n[1-2]");
  fabric.domains[0].clique_needs_reset = true;
  apply_text(fabric, "partitions: [{name: a, id: 7, members: [n2]}]");
  EXPECT_THAT(drift_of(fabric.domains[0]), ElementsAre("reset n2:0-3, whose clique is 1 and not 7"));
  reset_gpus(fabric, "", {});
  EXPECT_THAT(drift_of(fabric.domains[0]), IsEmpty());
  edit(fabric, Verb::kDelete, "a");
  edit(fabric, Verb::kCreate, "x", {"n2:0"}, 9);
  EXPECT_THAT(drift_of(fabric.domains[0]), ElementsAre("delete partition 9 (x)", "create partition 7 (a)",
                                                       "move n2:1-3 from no partition to partition 7 (a)",
                                                       "move n2:0 from partition 9 (x) to partition 7 (a)"));
  EXPECT_EQ(counts_of(fabric.domains[0]).drifted_gpus, 4);
}

TEST(Tenants, MistakesAreNamed) {
  Snapshot fabric = racks("nvl8", "n[1-4]");
  const auto expect = [&](const std::string& text, const std::string& words) {
    EXPECT_THAT(apply_text(fabric, text), HasSubstr(words));
  };
  expect("# nothing\n", "t.yaml declares no partitions");
  expect("partitions: [{name: a, members: n1}, {name: b, members: 'n1:2'}]", "GPU n1:2 is listed in both");
  expect("partitions: [{name: a, id: 5}, {name: b, id: 5}]", "two partitions have the id 5");
  expect("partitions: [{name: a, member: n1}]", "did you mean 'members'");
  expect("partitions:\n- name: a\n  members:\n  - n1: 0-3", "t.yaml:3");
  expect("partitions: []", "say which domain is meant");
  expect("partitions: [{name: a, members: n1}]\n---\ndomain: rack1\npartitions: []",
         "rack1 is declared twice");
}

}  // namespace
}  // namespace muster::nvlink
