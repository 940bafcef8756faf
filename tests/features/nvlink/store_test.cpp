#include "base/files.h"
#include "features/nvlink/control/controller.h"
#include "features/nvlink/model/hosts.h"
#include "features/nvlink/model/layout.h"
#include "racks.h"
#include "support/paths.h"
#include "support/refusal.h"
#include "support/temp_dir.h"

namespace muster::nvlink {
namespace {

class StoredState : public testing::Test {
 protected:
  PartitionController open(const std::string& hosts, Missing missing = Missing::kRefuse) const {
    std::vector<DomainDescription> descriptions = describe_racks("nvl8", expand_hostlist(hosts));
    for (DomainDescription& description : descriptions) description.domain.clique_needs_reset = true;
    return {descriptions, {}, folder.path(), missing, [](const std::string& /*line*/) {}};
  }

  Database database() const { return {folder.path("fabric.db"), Database::Mode::kCreate}; }

  void load_format_1() const {
    Database stored = database();
    const std::string dump = read_file(test::source_path("tests/features/nvlink/state-format-1.sql"));
    for (const std::string_view statement : split(trim(dump), '\n')) stored.run(std::string(statement));
  }

  test::TempDir folder;
};

TEST_F(StoredState, Format1OpensWhole) {
  load_format_1();
  for (const uint64_t revision : {8, 9}) {
    PartitionController controller = open("n[1-2]");
    const std::shared_ptr<const Snapshot> snapshot = controller.snapshot();
    const NvlinkDomain& domain = snapshot->domains.at(0);
    EXPECT_EQ(snapshot->revision, revision);
    EXPECT_EQ(domain.uuid, "fee12da1-d832-3fc8-67c2-2d8fe6b8d406");
    EXPECT_EQ(domain.partitions, (std::vector<Partition>{{7, "a"}, {9, "b"}, {32766, "default"}}));
    EXPECT_THAT(layout_of(domain).partition_of, ElementsAre(32766, 32766, 32766, 32766, 7, 7, 9, 0));
    EXPECT_EQ(in_clique(domain, 7), "n2:0-3");
    EXPECT_TRUE(domain.gpus[6].reset_pending);
    EXPECT_EQ(domain.declared,
              (PartitionLayout{{{7, "a"}, {32766, "default"}}, {32766, 32766, 32766, 32766, 7, 7, 7, 7}}));
    EXPECT_THAT(domain.gpus[1].down_links, ElementsAre(3, 17));
    EXPECT_EQ(domain.gpus[1].health, Health::kDegraded);
    EXPECT_THAT(controller.metrics(), HasSubstr(R"(muster_host_verdict{host="n1",result="failed"} 1)"));
    const Change change = controller.changes(2, "rack1").at(0);
    EXPECT_EQ(change.who + " " + change.gateway + " " + change.description, "alice muster reset n2:0-3");
  }
}

TEST_F(StoredState, ANewerFormatOrAnotherDatabaseIsLeftAlone) {
  database().run("CREATE TABLE other (x)");
  EXPECT_THAT(test::refusal([&] { open("n[1-2]"); }), HasSubstr("is not a partition controller's state"));
  database().run("PRAGMA user_version = 2");
  const std::string before = read_file(folder.path("fabric.db"));
  EXPECT_THAT(test::refusal([&] { open("n[1-2]"); }), HasSubstr("has format 2"));
  EXPECT_EQ(read_file(folder.path("fabric.db")), before);
}

TEST_F(StoredState, FollowsItsHostsAndIsNeverLostToATypingMistake) {
  load_format_1();
  EXPECT_THAT(test::refusal([&] { open("n1,n22"); }),
              HasSubstr("GPU n2:0 of domain rack1 is in partition 7 (a)"));
  EXPECT_EQ(open("x[1-2]").snapshot()->domains.at(0).partitions.size(), 1U);
  EXPECT_EQ(in_clique(open("m[1-2],n[1-2]").snapshot()->domains.at(1), 7), "n2:0-3");
  EXPECT_EQ(in_clique(open("n1,n3", Missing::kForget).snapshot()->domains.at(0), 1), "n1:0-3 n3:0-3");
}

TEST_F(StoredState, KeepsWhatAHostHasShownUntilItIsToldToForget) {
  load_format_1();
  const auto observing = [&](const ObservedHosts& hosts, Missing missing = Missing::kRefuse) {
    return PartitionController({}, hosts, folder.path(), missing, [](const std::string& /*line*/) {});
  };
  const std::string gpu =
      "index, fabric.clusterUuid, fabric.cliqueId\n0, 5d2c7e10-3b1a-4c55-8e21-0a9f6b7c4d33, 2\n"
      "GPU 0: NVIDIA GB200 (UUID: GPU-a)\n\t Link 0: 50 GB/s\n";
  const std::string counters = "GPU 0: NVIDIA GB200 (UUID: GPU-a)\n\t Link 0: Data Tx: 2 KiB\n";
  observing({{"h1"}}).observe({{"h1", read_host("h1", gpu + "\t Link 1: 50 GB/s\n" + counters)}});
  EXPECT_THAT(observing({{"h2"}}).first_readings(), ElementsAre(testing::Key("h2")));
  {
    PartitionController again = observing({{"h2"}, true});
    EXPECT_EQ(hosts_of(*again.snapshot()).at(0).unread, kNotReadYet);
    again.observe({{"h1", read_host("h1", gpu + counters, again.first_readings().at("h1"))}});
    EXPECT_EQ(hosts_of(*again.snapshot()).at(0).faults(), "gpu0: 1 of 2 NVLinks is down (link 1)");
  }
  EXPECT_EQ(observing({{"h2"}, true}, Missing::kForget).first_readings().size(), 1U);
  EXPECT_TRUE(observing({{"h1"}}).first_readings().at("h1").gpus.empty());
  EXPECT_EQ(in_clique(open("n[1-2]").snapshot()->domains.at(0), 7), "n2:0-3");
}

TEST_F(StoredState, BelongsToOneServer) {
  const PartitionController first = open("n[1-2]");
  EXPECT_THROW(open("n[1-2]"), CouldNotTest);
}

TEST_F(StoredState, AChangeThatIsRefusedOrCannotBeStoredLeavesNoTrace) {
  PartitionController controller = open("n[1-2]");
  const auto remove = [&](const Strings& members) {
    controller.change({"alice"}, [&](Snapshot& next) {
      return edit_partition(next, Verb::kRemove, {.name = "default", .gpus = {.members = members}});
    });
  };
  remove({"n2:3"});
  EXPECT_THROW(remove({"n2"}), Refusal);
  database().run(
      "CREATE TRIGGER full BEFORE INSERT ON change BEGIN SELECT RAISE(FAIL, 'the disk is full'); END");
  EXPECT_THAT([&] { remove({"n1"}); }, testing::ThrowsMessage<Refusal>(HasSubstr("the disk is full")));
  EXPECT_THAT(members_of(controller.snapshot()->domains[0], kNoPartition), ElementsAre("n2:3"));
  EXPECT_EQ(controller.snapshot()->revision, 2U);
  database().run("SELECT record FROM domain", {}, [](const Strings& row) {
    EXPECT_THAT(row[0], HasSubstr(R"("host":"n1","index":0,"partition":32766)"));
  });
}

}  // namespace
}  // namespace muster::nvlink
