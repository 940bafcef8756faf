#include <fmt/core.h>

#include <set>

#include "fixtures.h"
#include "formats/doc/parse.h"

namespace muster::placement::fixtures {
namespace {

Placement placed_on(const std::string& manifest, std::vector<Node> nodes) {
  return place_gang(read(manifest), site_of(std::move(nodes)));
}

std::string required_terms(const std::string& kind, const std::string& terms) {
  return fmt::format("affinity: {{{}: {{requiredDuringSchedulingIgnoredDuringExecution: {}}}}}", kind, terms);
}

TEST(Solver, TakesTheFullestDomainThatFitsAndLeavesLargeOnesWhole) {
  EXPECT_EQ(node_list(placed_on(job(4, 8, {{"pack-required", "rack"}}), racks({{18}, {18, 3, 5, 4}}))),
            "n[45-48]");
  EXPECT_EQ(node_list(placed_on(job(8, 8,
                                    {{"pack-groups", "half=rack"},
                                     {"groups", R"({kinds: [{name: half, expression: "nodeRank / 4"}]})"}}),
                                racks({{18, 4, 4}}))),
            "n[19-26]");
}

TEST(Solver, KeepsNeighbouringRanksTogetherInFewDomains) {
  const Placement placed = placed_on(job(7, 8), racks({{1, 3, 5, 2}}));
  EXPECT_THAT(placed.nodes, ElementsAre("n5", "n6", "n7", "n8", "n9", "n10", "n11"));
}

TEST(Solver, RefusesWithWhatIsShort) {
  const Placement placed = placed_on(job(4, 8, {{"pack-required", "rack"}}), racks({{3, 3}}));
  EXPECT_EQ(placed.refusal,
            "3 of 4 pods fit: train requires one rack: the largest rack has 3 free nodes; 4 are needed");
  EXPECT_EQ(placed.fit, 3);
  EXPECT_TRUE(placed.exhaustive);
  EXPECT_THAT(placed.nodes, Each(""));
  EXPECT_EQ(placed_on(job(5, 4), racks({{2}})).refusal,
            "4 of 5 pods fit: the cluster has room for 4 pods; 5 are needed");
  EXPECT_EQ(placed_on(job(1, 9), racks({{2}})).refusal,
            "0 of 1 pod fit: no node can take train-0. Of 2 nodes, 2 are short of nvidia.com/gpu");
}

TEST(Solver, WidensAMissedPreferenceOneLevelAndSaysWhy) {
  const GangSpec workload = read(job(4, 8, {{"pack-preferred", "rack"}}));
  const Placement placed = place_gang(workload, site_of(racks({{3}, {2, 2}, {3}})));
  EXPECT_EQ(node_list(placed), "n[4-7]");
  EXPECT_THAT(
      misses_of(workload, placed),
      ElementsAre(
          "train prefers one rack, and reached block: the largest rack has 3 free nodes; 4 are needed"));
  EXPECT_EQ(placed.judgements[0].propagated, true);
  EXPECT_EQ(placed.judgements[0].reached_value, "b2");
  EXPECT_DOUBLE_EQ(placed.score, 0.5);
}

TEST(Solver, TellsRacksOfOneNameInTwoBlocksApart) {
  std::vector<Node> nodes = racks({{2}, {2}});
  for (Node& node : nodes) node.labels["rack"] = "r1";
  EXPECT_EQ(placed_on(job(3, 8, {{"pack-required", "rack"}}), nodes).fit, 2);
}

TEST(Solver, PacksGroupsOfTheTreeThatPreflightTests) {
  const Labels layout = {
      {"framework", "megatron"}, {"tp", "8"}, {"ep", "4"}, {"pp", "2"}, {"pack-groups", "ep=rack, pp=block"}};
  // Two stages of four nodes. Each ep group spans its stage, and pp ties the stages.
  const Placement placed = placed_on(job(8, 8, layout), racks({{7, 3}, {4}, {2, 4, 5}}));
  EXPECT_THAT(placed.nodes, ElementsAre("n17", "n18", "n19", "n20", "n21", "n22", "n23", "n24"));
  EXPECT_THAT(
      placed_on(job(8, 8, layout), racks({{7, 3}, {4}})).refusal,
      HasSubstr(
          "7 of 8 pods fit: pp/24 requires one block, and none has room once the pods before it are placed"));
}

TEST(Solver, MeetsAsManyOfManyLikePreferencesAsThereIsRoomFor) {
  const GangSpec workload = read(job(120, 8,
                                     {{"pack-groups", "four=rack:preferred"},
                                      {"groups", R"({kinds: [{name: four, expression: "nodeRank / 4"}]})"}}));
  const Placement placed =
      place_gang(workload, site_of(racks({std::vector<int>(21, 5), std::vector<int>(6, 3)})));
  EXPECT_EQ(std::ranges::count(placed.judgements, true, &Judgement::satisfied), 21);
  EXPECT_EQ(placed.judgements.back().why,
            "one rack could hold it alone, but none has room beside the rest of the gang");
}

TEST(Solver, PlacesManyMixedGroupsWithoutSearching) {
  const GangSpec workload = read(CliqueSet{
      .group = "{topologyName: dc, packDomain: rack}", .worker = "{packDomain: host}", .engines = 200}
                                     .text());
  EXPECT_EQ(place_gang(workload, site_of(racks({std::vector<int>(100, 5)}))).fit, 601);
  const Placement short_of_one = place_gang(workload, site_of(racks({std::vector<int>(99, 5), {3}})));
  EXPECT_THAT(short_of_one.refusal, HasSubstr("serve-0-engine-199 requires one rack, and none has room"));
  EXPECT_TRUE(short_of_one.exhaustive);
}

TEST(Solver, AvoidsNodesThatAreNotFitForWork) {
  std::vector<Node> nodes = racks({{7}});
  nodes[0].labels["muster.dev/convicted"] = "SlowNode";
  nodes[1].taints = {{"muster.dev/convicted", "SlowNode", "NoSchedule"}};
  nodes[2].labels["muster.dev/fabric"] = "degraded";
  nodes[3].cordoned = true;
  nodes[4].not_ready = "it is NotReady";
  const std::string tolerant = "tolerations: [{operator: Exists}]";
  EXPECT_EQ(node_list(placed_on(job(2, 8, {}, tolerant), nodes)), "n[6-7]");
  EXPECT_THAT(
      placed_on(job(3, 8, {}, tolerant), nodes).refusal,
      HasSubstr(
          "Of 7 nodes, 2 are convicted by muster, 1 is cordoned, 1 is not ready, 1 is on a degraded fabric"));
  const std::string named =
      "{nodeSelectorTerms: [{matchFields: [{key: metadata.name, operator: In, values: [n1]}]}]}";
  EXPECT_EQ(node_list(placed_on(job(1, 8, {}, required_terms("nodeAffinity", named)), nodes)), "n1");
}

TEST(Solver, RespectsSelectorsAffinityAndTaints) {
  std::vector<Node> nodes = racks({{2, 2}});
  for (size_t node = 0; node < nodes.size(); ++node) nodes[node].labels["age"] = std::to_string(node + 8);
  EXPECT_EQ(node_list(placed_on(job(2, 8, {}, "nodeSelector: {rack: r2}"), nodes)), "n[3-4]");
  const std::string either =
      "{nodeSelectorTerms: [{matchExpressions: [{key: age, operator: Gt, values: ['10']}]}, "
      "{matchExpressions: [{key: age, operator: Lt, values: ['9']}]}, {}]}";
  EXPECT_EQ(node_list(placed_on(job(2, 8, {}, required_terms("nodeAffinity", either)), nodes)), "n[1,4]");
  nodes[0].taints = {{"team", "a", "NoSchedule"}};
  nodes[1].taints = {{"team", "b", "NoExecute"}};
  nodes[2].taints = {{"team", "c", "PreferNoSchedule"}};
  EXPECT_EQ(node_list(placed_on(job(3, 8, {}, "tolerations: [{key: team, value: b}]"), nodes)), "n[2-4]");
  EXPECT_THAT(placed_on(job(3, 8), nodes).refusal, HasSubstr("2 are tainted team"));
}

TEST(Solver, RespectsAffinityBetweenPods) {
  const auto among = [](const char* kind, const char* app, const char* key) {
    return required_terms(
        kind, fmt::format("[{{topologyKey: {}, labelSelector: {{matchLabels: {{app: {}}}}}}}]", key, app));
  };
  EXPECT_EQ(
      node_list(placed_on(job(3, 1, {}, among("podAntiAffinity", "train", kHostnameLabel)), racks({{3}}))),
      "n[1-3]");
  EXPECT_EQ(
      placed_on(job(40, 1, {}, among("podAntiAffinity", "train", kHostnameLabel)), racks({{39}})).refusal,
      "39 of 40 pods fit: the cluster has 39 free nodes; 40 are needed");
  EXPECT_EQ(placed_on(job(3, 8, {}, among("podAffinity", "train", "rack")), racks({{2, 2}})).fit, 2);

  ClusterState site = site_of(racks({{2, 2}}));
  site.occupy(parse_yaml("metadata: {labels: {app: cache}}", "pod")[0], "n3");
  EXPECT_EQ(node_list(place_gang(read(job(2, 8, {}, among("podAffinity", "cache", "rack"))), site)),
            "n[3-4]");
  EXPECT_EQ(place_gang(read(job(3, 8, {}, among("podAntiAffinity", "cache", "rack"))), site).fit, 2);
}

TEST(Solver, CountsWhatRunsAlready) {
  ClusterState site = site_of(racks({{2, 2}}));
  const std::string spec = "spec: {containers: [{resources: {limits: {nvidia.com/gpu: 1}}}]}\n";
  site.occupy(parse_yaml(spec, "pod")[0], "n1");
  site.occupy(parse_yaml(spec + "status: {phase: Succeeded}", "pod")[0], "n3");
  EXPECT_EQ(node_list(place_gang(read(job(2, 8, {{"pack-required", "rack"}})), site)), "n[3-4]");
}

TEST(Solver, PutsAReplacementBesideTheRunningPods) {
  GangSpec workload = read(job(3, 8, {{"pack-required", "rack"}}));
  const auto replaced_on = [&](std::vector<Node> nodes) {
    ClusterState site = site_of(std::move(nodes));
    for (const char* node : {"n4", "n5"}) site.avoid(node, "busy");
    return place_gang(workload, site);
  };
  workload.pods[0].node = "n4";
  workload.pods[2].node = "n5";
  EXPECT_THAT(replaced_on(racks({{3, 4}})).nodes, ElementsAre("n4", "n6", "n5"));
  EXPECT_THAT(replaced_on(racks({{3, 2}})).refusal,
              HasSubstr("the rack of its running pods has room for 0 pods; 1 is needed"));
  EXPECT_THAT(replaced_on(racks({{4, 4}})).refusal, HasSubstr("its running pods are not in one rack"));
}

TEST(Solver, PlacesTheMinimumAndWhatElseFitsOnlyWhenAsked) {
  const GangSpec workload =
      read(CliqueSet{.set = "{topologyName: dc, packDomain: block}", .engines = 4}.text());
  const ClusterState site = site_of(racks({{4}, {7}}));
  EXPECT_THAT(place_gang(workload, site).refusal, HasSubstr("Its minimum of 4 pods (minAvailable) does fit"));
  const Placement placed = place_gang(workload, site, Scaling::kAsFarAsFits);
  EXPECT_EQ(placed.fit, 10);
  EXPECT_EQ(placed.needed, 13);
  EXPECT_EQ(placed.judgements[0].reached_value, "r2");
}

TEST(Solver, TakesWholeNodesFromAnInventoryWithoutLabels) {
  std::vector<Node> nodes;
  for (int node = 1; node <= 6; ++node) {
    nodes.push_back({.name = fmt::format("n{}", node), .clique = node <= 2 ? "a.1" : "a.2"});
    nodes.back().switches = {node <= 4 ? "leaf1" : "leaf2", "spine"};
  }
  const ClusterState site{Cluster(nodes)};
  const Topology evident = evident_topology(site.cluster());
  Strings domains;
  for (const TopologyLevel& level : evident.levels) domains.push_back(level.domain);
  EXPECT_THAT(domains, ElementsAre("spine", "clique", "leaf", "host"));
  const ReadContext reading{.topologies = {evident},
                            .fallback_topology = "default",
                            .annotations = {{"muster.dev/pack-required", "clique"}}};
  EXPECT_EQ(node_list(place_gang(whole_nodes(3, 0, reading), site)), "n[3-5]");
}

}  // namespace
}  // namespace muster::placement::fixtures
