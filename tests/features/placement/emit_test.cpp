#include "features/placement/emit/emit.h"

#include "fixtures.h"
#include "formats/doc/parse.h"

namespace muster::placement::fixtures {
namespace {

Emission emitted(const std::string& manifest, EmitTarget scheduler) {
  const Doc object = parse_yaml(manifest, "w.yaml")[0];
  return emit(read(manifest), &object, scheduler, "");
}

std::string job_in_groups(const std::string& packs) {
  return job(
      8, 8,
      {{"pack-groups", packs},
       {"groups",
        R"({kinds: [{name: two, expression: "nodeRank / 2"}, {name: four, expression: "nodeRank / 4"}, {name: odd, expression: "nodeRank % 2"}]})"}});
}

const CliqueSet kThreeLevels{.set = "{topologyName: dc, packDomain: block}",
                             .group = "{packDomain: rack}",
                             .worker = "{packDomain: host}",
                             .engines = 1};

TEST(Emit, GivesEachReplicaOfASetAGangOfItsOwn) {
  CliqueSet set = kThreeLevels;
  set.replicas = 2;
  const Emission emission = emitted(set.text(), EmitTarget::kKai);
  ASSERT_EQ(emission.objects.size(), 3);
  EXPECT_EQ(emission.objects[2]["metadata"]["name"].text(), "serve-1");
  EXPECT_THAT(emission.not_propagated, Each(""));
  EXPECT_EQ(emission.members[5].annotations, (Labels{{"pod-group-name", "serve-1"}}));
  EXPECT_EQ(emission.members[5].labels, (Labels{{"kai.scheduler/subgroup-name", "serve-1-engine-0-worker"}}));
}

TEST(Emit, SaysWhatASchedulerCannotTake) {
  EXPECT_THAT(emitted(kThreeLevels.text(), EmitTarget::kVolcano).not_propagated,
              ElementsAre("", "", "Volcano has only 1 layer of groups within a gang"));
  EXPECT_THAT(
      emitted(job_in_groups("four=rack, odd=block"), EmitTarget::kKai).not_propagated,
      ElementsAre("", "", HasSubstr("it crosses train-four-0"), HasSubstr("it crosses train-four-0")));
  EXPECT_THAT(emitted(job_in_groups("odd=rack"), EmitTarget::kKueue).not_propagated,
              Each("Kueue's slices are equal runs of consecutive pods"));
  EXPECT_THAT(emitted(job_in_groups("two=rack:preferred"), EmitTarget::kKueue).not_propagated,
              Each("Kueue has no preferred level for a slice"));
  EXPECT_THAT(emitted(kThreeLevels.text(), EmitTarget::kKueue).not_propagated,
              ElementsAre("Kueue packs pod templates together only as one leader and its workers", "",
                          "Kueue takes one level for a pod template"));
}

TEST(Emit, NestsGroupsInWhateverOrderTheyAreNamed) {
  const Emission emission = emitted(job_in_groups("two=rack, four=block"), EmitTarget::kGrove);
  const Doc& configs = emission.objects[0]["spec"]["topologyConstraintGroupConfigs"];
  ASSERT_EQ(configs.items().size(), 2);
  EXPECT_EQ(configs.items()[1]["podGroupNames"], Doc::array({"train-two-2", "train-two-3"}));
  EXPECT_EQ(emitted(job_in_groups("two=rack, four=block"), EmitTarget::kKueue)
                .members[0]
                .annotations.at("kueue.x-k8s.io/podset-slice-required-topology-constraints"),
            R"([{"topology":"block","size":4},{"topology":"rack","size":2}])");
}

TEST(Emit, SelectsVolcanosSubgroupsByLabelsThatThePodsHaveAnyway) {
  const Emission emission =
      emitted(CliqueSet{.group = "{topologyName: dc, packDomain: rack}"}.text(), EmitTarget::kVolcano);
  EXPECT_EQ(emission.objects[0]["spec"]["subGroupPolicy"].items()[1]["labelSelector"]["matchLabels"],
            Doc::object({{"grove.io/podcliquescalinggroup", "serve-0-engine"},
                         {"grove.io/podcliquescalinggroup-replica-index", "1"}}));
  EXPECT_THAT(emission.members[0].labels, IsEmpty());
}

}  // namespace
}  // namespace muster::placement::fixtures
