#include "clients/slurm/client.h"
#include "features/nvlink/admit/slurm_job.h"
#include "features/nvlink/feed/health.h"
#include "features/nvlink/model/reading.h"
#include "model/cluster/slurm_fields.h"
#include "racks.h"

namespace muster::nvlink {
namespace {

TEST(Admission, TheSameCliqueNumberInTwoDomainsIsTwoCliques) {
  const Snapshot fabric = racks("nvl8", "n[1-4]");
  const CliqueMap map = map_cliques(hosts_of(fabric), false);
  EXPECT_TRUE(admit_nodes(map, {"n3", "n4"}).admitted);
  EXPECT_EQ(admit_nodes(map, {"n2", "n3"}).message, "its nodes are not in one NVLink clique: n2 in clique " +
                                                        fabric.domains[0].uuid + ".1; n3 in clique " +
                                                        fabric.domains[1].uuid + ".1");
  EXPECT_THAT(admit_nodes(map, {"n1", "x"}).message, HasSubstr("does not know x"));
  EXPECT_EQ(admit_demand(map, {.gpus = 8}).cliques.size(), 2U);
  EXPECT_EQ(admit_demand(map, {.gpus = 9}).message,
            "it needs 9 GPUs in one NVLink clique, and the largest has 8 GPUs on 2 nodes (n[1-2])");
  EXPECT_FALSE(admit_demand(map, {.nodes = 3}).admitted);
  EXPECT_FALSE(admit_demand(restrict_to(map, {"n1", "n3"}), {.gpus = 5}).admitted);
}

TEST(Admission, ANodeMustBeWhollyInItsClique) {
  Snapshot fabric = racks("nvl8", "n[1-4]");
  edit(fabric, Verb::kRemove, "default", {"n1:3", "n2"});
  set_links(fabric, {.members = {"n3:0"}, .numbers = {1}});
  set_links(fabric, {.members = {"n4:0"}});
  const auto judge = [&](const std::string& node, bool healthy_only) {
    return admit_nodes(map_cliques(hosts_of(fabric), healthy_only), {node});
  };
  EXPECT_THAT(judge("n1", false).message, HasSubstr("n1 has GPUs in different cliques"));
  EXPECT_THAT(judge("n2", false).message, HasSubstr("n2 is in no partition"));
  EXPECT_TRUE(judge("n3", false).admitted);
  EXPECT_THAT(judge("n3", true).message, HasSubstr("n3 has a degraded GPU: gpu0"));
  EXPECT_THAT(judge("n4", false).message, HasSubstr("n4 has a GPU that is cut off"));
}

TEST(Admission, AGpuThatWaitsForAResetIsNotInTheCliqueThatItReports) {
  Snapshot fabric = racks("nvl8", "n[1-2]");
  fabric.domains[0].clique_needs_reset = true;
  edit(fabric, Verb::kRemove, "default", {"n2"});
  edit(fabric, Verb::kCreate, "tray2", {"n2"}, 7);
  const CliqueMap map = map_cliques(hosts_of(fabric), false);
  EXPECT_THAT(admit_nodes(map, {"n1", "n2"}).message, HasSubstr("n2 has a GPU that has changed partition"));
  EXPECT_FALSE(admit_demand(map, {.gpus = 8}).admitted);
  const Conclusion conclusion = FabricEvidence(fabric).recheck({"n1", "n2"});
  ASSERT_EQ(conclusion.untested.size(), 1U);
  EXPECT_THAT(conclusion.untested[0].message, HasSubstr("wait for a reset"));
}

TEST(Admission, AHostThatWasNeverReadIsNoGroundForARefusal) {
  Snapshot fabric = racks("nvl8", "n[1-4]");
  fabric.lone_hosts = {{"n5", kNotReadYet}};
  const CliqueMap starting = map_cliques(hosts_of(fabric), false);
  EXPECT_THROW(admit_nodes(starting, {"n1", "n5"}), CouldNotTest);
  EXPECT_THROW(admit_demand(starting, {.gpus = 9}), CouldNotTest);
  EXPECT_THROW(clique_table(starting), CouldNotTest);
  EXPECT_TRUE(admit_demand(starting, {.gpus = 8}).admitted);
  EXPECT_FALSE(admit_nodes(starting, {"n1", "n3", "n5"}).admitted);

  // A dead host must not hold the table up for ever.
  fabric.lone_hosts = {{"n5", "no route"}};
  const CliqueMap settled = map_cliques(hosts_of(fabric), false);
  EXPECT_THROW(admit_nodes(settled, {"n1", "n5"}), CouldNotTest);
  EXPECT_FALSE(admit_demand(settled, {.gpus = 9}).admitted);
  EXPECT_THAT(clique_table(settled), HasSubstr("outside n5 has not been read: no route"));
}

TEST(Admission, ReadsEachOfSlurmsWaysToAskForGpus) {
  for (const char* request : {"gres:gpu:8", "gres/gpu:h100:8", "gres/gpu=8", "gres:nic:2,gres:gpu:a:7,gpu"})
    EXPECT_EQ(slurm::count_gpus(request), 8) << request;
  EXPECT_EQ(slurm::count_gpus("gres:gpumem:8"), 0);
  EXPECT_EQ(slurm::count_gpus(""), 0);
}

}  // namespace
}  // namespace muster::nvlink
