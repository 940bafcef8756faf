#include "fabric/admit/slurm_job.h"
#include "racks.h"

namespace muster::fabric {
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

TEST(Admission, ReadsEachOfSlurmsWaysToAskForGpus) {
  for (const char* request : {"gres:gpu:8", "gres/gpu:h100:8", "gres/gpu=8", "gres:nic:2,gres:gpu:a:7,gpu"})
    EXPECT_EQ(gpus_in_request(request), 8) << request;
  EXPECT_EQ(gpus_in_request("gres:gpumem:8"), 0);
  EXPECT_EQ(gpus_in_request(""), 0);
}

}  // namespace
}  // namespace muster::fabric
