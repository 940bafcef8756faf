#include "model/cluster/labels.h"

#include <gmock/gmock.h>

#include "features/topology_sync/feed.h"
#include "formats/doc/write.h"
#include "model/cluster/topology/label_writer.h"

namespace muster::topology_sync {
namespace {

using nvlink::Health;

TEST(WantedLabels, OnlyWhatTheControllerKnowsIsSetOrRemoved) {
  const std::string uuid = "7f3c2a10-5b4e-4d6a-9c1e-2b8f0e6d4a91";
  const nvlink::Snapshot snapshot{
      .domains = {{.uuid = uuid,
                   .gpus = {{.host = "degraded",
                             .clique = 7,
                             .health = Health::kDegraded,
                             .problem = "a link is down"},
                            {.host = "degraded",
                             .index = 2,
                             .clique = 7,
                             .health = Health::kNoNvlink,
                             .problem = "all are"},
                            {.host = "moved", .clique = 7, .reset_pending = true, .health = Health::kHealthy},
                            {.host = "silent", .clique = 7},
                            {.host = "split", .clique = 7, .health = Health::kHealthy},
                            {.host = "split", .index = 1, .clique = 1, .health = Health::kHealthy}}},
                  {.uuid = "00000000-0000-0000-0000-000000000000",
                   .gpus = {{.host = "zero", .clique = 1, .health = Health::kHealthy}}}},
      .lone_hosts = {{"never-read", "no route"}, {"plain", ""}}};
  const std::map<std::string, Doc> wanted = topology::wanted_labels(graph_of_fabric(snapshot));

  Doc in_clique = Doc::object(
      {{"nvidia.com/gpu.clique", uuid + ".7"}, {"accelerator.topograph.run/domain", uuid + ".7"}});
  EXPECT_EQ(wanted.at("silent"), in_clique);
  in_clique.set(kFabricHealthLabel, "degraded");
  in_clique.set("muster.dev/fabric-gpus", "gpu0.gpu2");
  EXPECT_EQ(wanted.at("degraded"), in_clique);
  EXPECT_EQ(wanted.at("never-read"), Doc::object());
  const Doc removed = Doc::object({{"nvidia.com/gpu.clique", {}},
                                   {"accelerator.topograph.run/domain", {}},
                                   {kFabricHealthLabel, {}},
                                   {"muster.dev/fabric-gpus", {}}});
  for (const char* node : {"split", "moved", "zero", "plain"})
    EXPECT_EQ(wanted.at(node), removed) << node << to_json(wanted.at(node));
}

}  // namespace
}  // namespace muster::topology_sync
