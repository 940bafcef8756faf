#include <fmt/core.h>

#include "formats/doc/write.h"
#include "model/groups/command_words.h"
#include "model/groups/crossings.h"
#include "model/groups/pod_groups.h"
#include "support/refusal.h"
#include "trees.h"

namespace muster::test {
namespace {

using testing::ElementsAre;

TEST(Layouts, ListGroupsWithTrafficOfTheirOwn) {
  const GroupTree tree = tree_from(R"(
kinds:
  - {name: stage, tested: false, groups: [0-3, [4, 5, 6, 7]]}
  - name: shard
    parent: stage
    collective: all-gather
    bytes: 64M
    groups: [0-1, 2-3, {name: last, ranks: 4-7, threshold: value > 40}]
)",
                                   8);
  const GroupKind& shard = *tree.find("shard");
  EXPECT_EQ(shard.name_of_group(1), "shard/1");
  EXPECT_EQ(shard.name_of_group(2), "shard/last");
  EXPECT_EQ(shard.traffic_of(0), (Traffic{Pattern::kAllGather, 64 << 20}));
  EXPECT_EQ(shard.traffic_of(2), (Traffic{Pattern::kAllGather, 64 << 20, "value > 40"}));
  EXPECT_EQ(shard.parent, "stage");
}

TEST(Layouts, GroupByCelOverARankAndItsPod) {
  const Roster roster = members(4, 2, {"role: a", "role: b", "role: a", "role: b"});
  const auto by = [&](const std::string& expression) {
    return listed(tree_from("{kinds: [{name: x, expression: \"" + expression + "\"}]}", roster), "x");
  };
  EXPECT_EQ(by("rank / 4"), "0-3 4-7");
  EXPECT_EQ(by("[pod.metadata.labels.role, localRank]"), "0,4 1,5 2,6 3,7");
  EXPECT_EQ(by("node == 'n0' || nodeRank * ranksPerNode == worldSize - 2"), "0-1,6-7 2-5");
}

TEST(Layouts, WithNothingKnownAllRanksAreOneGroup) {
  EXPECT_EQ(listed(build_tree({}, members(3, 2)), "world"), "0-5");
}

TEST(Layouts, AreRefusedWithTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"{name: x, groups: [0-2]}", "layout.yaml: rank 3 is in no x group"},
      {"{name: x, partial: true, groups: [0-2]}", "rank 3 is in no group"},
      {"{name: x, groups: [0-2, 2-3]}", "rank 2 is in two x groups: x/0 and x/1"},
      {"{name: x, groups: [[0, 1, 1, 2, 3]]}", "x/0 holds rank 1 twice"},
      {"{name: x, groups: [0-4]}", "holds rank 4, but the job's ranks are 0 to 3"},
      {"{name: x, groups: [3-0]}", "does not count upward"},
      {"{name: x, groups: [0-99999999999]}", "beyond the limit"},
      {"{name: x, groups: [[0, one]]}", "'one' is no list of ranks"},
      {"{name: x, groups: [{name: a, ranks: 0-1}, {name: a, ranks: 2-3}]}", "two groups are named x/a"},
      {"{name: x, groups: [0-3]}, {name: x, groups: [0-3]}", "two kinds of group are named x"},
      {"{name: x, groups: [0-1, 2-3]}, {name: y, parent: x, groups: [0, 1-3]}",
       "y/1 does not lie within one x group"},
      {"{name: y, parent: z, groups: [0-3]}", "'z', is no kind"},
      {"{name: x}", "exactly one of"},
      {"{name: x, expression: 'rank /'}", "column"},
      {"{name: x, expression: 'rnak / 2'}", "rnak"},
      {"{name: x, expression: '6 / (rank - 2)'}", "fails for rank 2"},
      {"{name: x, expression: 'double(rank)'}", "it gives a double"},
      {"{name: x, label: team}", "rank 0 is in no x group: p0 has no label team"},
      {"{name: x, groups: [0-3], threshold: value + 1.0}", "not true or false"},
      {"{name: x, groups: [0-3], bytes: 12}", "at least 1K"},
      {"{name: x, groups: [0-3], collective: allreduce}", "did you mean 'all-reduce'"}};
  for (const auto& one : cases)
    EXPECT_THAT(refusal([&] { tree_from("kinds: [" + one.first + "]", 4); }), HasSubstr(one.second))
        << one.first;
  EXPECT_THAT(refusal([] { tree_from("{tp: 2}", 4); }), HasSubstr("tp needs a framework"));
  EXPECT_THAT(refusal([] { tree_from("{framework: megatron, traffic: {pd: {bytes: 1G}}}", 4); }),
              HasSubstr("no kind 'pd'"));
}

TEST(Layouts, WhereTheOrderIsUnknownOnlyWhatHoldsInAnyOrderIsTested) {
  Roster roster = members(4, 4, {"team: a", "team: b", "team: a", "team: b"});
  roster.order_unknown = "c10d";
  EXPECT_EQ(tested(tree_from("{framework: megatron, tp: 4}", roster)), "tp:all-reduce dp:all-reduce");
  EXPECT_EQ(tested(tree_from("{framework: megatron, tp: 4, pp: 4}", roster)), "tp:all-reduce");
  EXPECT_EQ(tested(tree_from("kinds: [{name: a, label: team}, {name: b, expression: rank / 8}]", roster)),
            "a:all-reduce");
  EXPECT_THAT(
      doubts_about_groups(tree_from("{framework: megatron, tp: 2, pp: 2}", roster), roster),
      ElementsAre("the order of the ranks is not known (c10d), so the dp and pp groups are not tested"));
}

std::string sizes_in(const Strings& words, const Environment& env = {}) {
  const std::optional<JobLayout> layout = layout_of_command(words, env);
  std::string text = layout ? to_json(layout->spec) : "none";
  std::erase(text, '"');
  return text;
}

TEST(CommandLines, GiveEachFrameworksSizes) {
  EXPECT_EQ(sizes_in({"torchrun", "pretrain_gpt.py", "--tensor-model-parallel-size", "8",
                      "--expert-model-parallel-size=4", "--use-tp-pp-dp-mapping"}),
            "{framework:megatron,tp:8,ep:4,order:tp-cp-ep-pp-dp}");
  EXPECT_EQ(sizes_in({"vllm", "serve", "m", "-tp", "8", "--pipeline_parallel_size", "$(PP)",
                      "--enable-expert-parallel"},
                     {{"PP", "2"}}),
            "{framework:vllm,tp:8,pp:2,expertParallel:true}");
  EXPECT_EQ(sizes_in({"torchrun", "-m", "torchtitan.train", "--parallelism.data_parallel_shard_degree=-1",
                      "--parallelism.tensor_parallel_degree", "4"}),
            "{framework:torchtitan,tp:4,dpShard:-1}");
  EXPECT_EQ(sizes_in({"deepspeed", "x.py", "--deepspeed", "--moe-expert-parallel-size", "8"}),
            "{framework:deepspeed,ep:8}");
}

TEST(CommandLines, AreNotGuessedAcrossAScriptsBranches) {
  const std::string run = "torchrun x.py --tensor-model-parallel-size $TP";
  for (const char* before : {"case $A in\na) TP=1;;\nb) TP=4;;\nesac\n", "TP=1; if big; then TP=4; fi; ",
                             "TP=1\n[ -n \"$BIG\" ] && TP=4\n"})
    EXPECT_EQ(sizes_in({before + run}), "none") << before;
  EXPECT_EQ(sizes_in({"if a; then TP=1; " + run + "; else TP=2; " + run + "; fi"}), "none");
  EXPECT_EQ(sizes_in({"if a; then TP=2; " + run + "; fi"}), "{framework:megatron,tp:2}");
  EXPECT_EQ(sizes_in({"TP=2; if a; then " + run + "; else " + run + "; fi"}), "{framework:megatron,tp:2}");
}

TEST(Expressions, HaveOneLimitForAllRanks) {
  Roster roster;
  for (int rank = 0; rank < 4096; ++rank) roster.members.push_back({.ranks = {rank}});
  const std::string ten = "[0,1,2,3,4,5,6,7,8,9]";
  std::string costly = "rank >= 0";
  for (const char* name : {"a", "b", "c", "d", "e"})
    costly = fmt::format("{}.all({}, {})", ten, name, costly);
  EXPECT_THAT(test::refusal([&] { group_by_expression(roster, costly + " ? 1 : 2"); }),
              testing::HasSubstr("all ranks together"));
  EXPECT_EQ(group_by_expression(roster, "rank / 8").groups.size(), 512);
}

TEST(CommandLines, AreFollowedIntoScripts) {
  const std::string script = R"sh(
TP=4; export PP=${PP:-2}
# --context-parallel-size 16
ARGS="--tensor-model-parallel-size $TP \
      --pipeline-model-parallel-size ${PP}"
EXPERTS=(--expert-model-parallel-size 8)  # not --expert-model-parallel-size 2
torchrun pretrain_gpt.py $ARGS "${EXPERTS[@]}")sh";
  EXPECT_EQ(sizes_in({"bash", "-c", script}), "{framework:megatron,tp:4,pp:2,ep:8}");
}

TEST(CommandLines, ThatGrowWithoutBoundAreStillRead) {
  const std::string run = "\ntorchrun x.py --tensor-model-parallel-size ";
  std::string doubling = "A=11";
  std::string container = "env:\n- {name: A, value: '11'}";
  std::string unclosed;
  for (int i = 0; i < 64; ++i) {
    doubling += "\nA=$A$A";
    container += "\n- {name: A, value: $(A)$(A)}";
  }
  for (int i = 0; i < 500'000; ++i) unclosed += "${";
  for (const std::string& before : {doubling, unclosed, "echo " + std::string(1'000'000, '=')})
    EXPECT_EQ(sizes_in({before + run + "2"}), "{framework:megatron,tp:2}");
  EXPECT_EQ(sizes_in({doubling + run + "$A"}), "none");
  EXPECT_THAT(variables_of_container(yaml(container), Doc()).at("A"), testing::StartsWith("$(A)"));
}

TEST(CommandLines, AreNeverGuessedAt) {
  EXPECT_EQ(sizes_in({"python", "train.py", "--lr", "3"}), "none");
  EXPECT_EQ(sizes_in({"vllm", "serve", "--config", "a.yaml"}), "none");
  EXPECT_EQ(sizes_in({"sh", "-c", "x.py --tensor-model-parallel-size $TP"}), "none");
  EXPECT_EQ(sizes_in({"sh", "-c", "x.py --tensor-model-parallel-size $((2 * 4))"}), "none");
}

TEST(Pods, AnnotationsComeBeforeLabelsAndLabelsBeforeTheCommand) {
  const auto layout = [](const std::string& metadata) {
    return layout_of_pod(yaml("{metadata: {" + metadata +
                              "}, spec: {containers: [{image: vllm/vllm-openai, args: [-tp, 2]}]}}"));
  };
  const std::string labels = "labels: {group.muster.dev/ep: a}";
  EXPECT_EQ(layout("").spec, yaml("{framework: vllm, tp: 2}"));
  EXPECT_EQ(listed(build_tree(layout(labels), members(3, 2,
                                                      {"group.muster.dev/ep: a", "group.muster.dev/ep: ''",
                                                       "group.muster.dev/ep: a"})),
                   "ep"),
            "0-1,4-5 2-3");
  EXPECT_EQ(
      layout(labels + ", annotations: {muster.dev/groups: 'framework: torchtitan', muster.dev/dp-shard: '4'}")
          .spec,
      yaml("{framework: torchtitan, dpShard: 4}"));
  EXPECT_THAT(refusal([&] { layout("annotations: {muster.dev/framework: vllm, muster.dev/tp: eight}"); }),
              HasSubstr("tp"));
}

TEST(Crossings, AGroupThatWantsNvlinkAndSpansCliquesIsReported) {
  Roster roster = members(4, 4);
  for (int i = 0; i < 4; ++i) roster.members[i].clique = i < 3 ? "a" : "b";
  const GroupTree tree = tree_from("{framework: megatron, tp: 8}", roster);
  const Spread spread = spreads_of(*tree.find("dp"), roster).back();
  EXPECT_EQ(std::tuple(spread.nodes, spread.cliques, spread.switches), std::tuple(2, 2, 0));
  EXPECT_THAT(doubts_about_groups(tree, roster), ElementsAre(HasSubstr("tp/1 spans NVLink cliques")));
}

}  // namespace
}  // namespace muster::test
