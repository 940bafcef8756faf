#include "trees.h"

namespace muster::test {
namespace {

TEST(Megatron, LaysADenseAndAnExpertGridOverTheSameRanks) {
  const GroupTree tree = tree_from("{framework: megatron, tp: 2, cp: 2, pp: 2, ep: 4}", 32);
  const std::map<std::string, Ranks> of_rank_zero = {
      {"tp", {0, 1}},       {"cp", {0, 2}},  {"dp", {0, 4, 8, 12}}, {"pp", {0, 16}},
      {"ep", {0, 2, 4, 6}}, {"etp", {0, 1}}, {"edp", {0, 8}},       {"dp-cp", {0, 2, 4, 6, 8, 10, 12, 14}}};
  for (const auto& [kind, ranks] : of_rank_zero) EXPECT_EQ(tree.find(kind)->groups[0].ranks, ranks) << kind;
  EXPECT_EQ(tree.find("cp")->parent, "dp-cp");
  EXPECT_EQ(
      tested(tree),
      "tp:all-reduce dp-cp:all-reduce cp:sendrecv pp:sendrecv ep:alltoall etp:all-reduce edp:all-reduce");
}

TEST(Megatron, ADenseModelSendsNothingInTheExpertGroups) {
  EXPECT_EQ(tested(tree_from("{framework: megatron, tp: 2, pp: 2}", 8)),
            "tp:all-reduce dp:all-reduce pp:sendrecv");
}

TEST(Megatron, FollowsTheOrderAndEtp) {
  const GroupTree tree = tree_from("{framework: megatron, tp: 2, pp: 2, order: TP-PP-DP}", 8);
  EXPECT_EQ(listed(tree, "pp"), "0,2 1,3 4,6 5,7");
  EXPECT_EQ(listed(tree, "dp"), "0,4 1,5 2,6 3,7");
  EXPECT_EQ(listed(tree_from("{framework: megatron, tp: 4, ep: 4, etp: 1}", 8), "ep"), "0-3 4-7");
}

TEST(Frameworks, RefuseWhatTheyWouldThemselves) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"megatron, tp: 8, pp: 3", "the world size, 32, is not divisible by tp 8 x pp 3"},
      {"megatron, tp: 8, ep: 8", "not divisible by etp 8 x ep 8"},
      {"megatron, tp: 2097152, cp: 2097152, pp: 2097152", "not divisible"},
      {"megatron, tp: 2, dp: 4", "dp is 4, but 32 ranks leave 16"},
      {"megatron, ep: 2, order: tp-dp-pp", "lacks ep, whose size is 2"},
      {"megatron, order: tp-xp-dp", "unknown axis 'xp'"},
      {"megatron, order: tp-dp-tp", "has tp twice"},
      {"megatron, cp: 2, pp: 2, order: tp-cp-ep-pp-dp", "dp and edp to be equal, and they are 8 and 16"},
      {"megatron, cp: 2, ep: 2, pp: 2, order: cp-pp-ep-dp", "different pp groups"},
      {"megatron, tp: 0", "tp"},
      {"megatron, pcp: 2", "megatron has no setting pcp"},
      {"megatorn", "did you mean 'megatron'"},
      {"devicemesh", "needs a mesh"},
      {"devicemesh, mesh: 'dp=2,tp=8'", "the sizes multiply to 16, and the world size is 32"},
      {"devicemesh, mesh: 'dp=-1,tp=-1'", "only one axis"},
      {"devicemesh, mesh: 'dp=2,dp=16'", "'dp' stands twice"},
      {"devicemesh, mesh: 'dp:32'", "is not NAME=SIZE"},
      {"torchtitan, dpReplicate: 4, ep: 16", "dp_shard x cp x tp, 8, is not divisible by ep 16"},
      {"torchtitan, dpShard: 0", "dpShard must be at least 1"},
      {"vllm, tp: 8, dcp: 3", "not divisible by dcp 3"},
      {"deepspeed, pp: 4, ep: 16", "a pipeline stage, 8, is not divisible by ep 16"}};
  for (const auto& one : cases)
    EXPECT_THAT(refusal([&] { tree_from("{framework: " + one.first + "}", 32); }), HasSubstr(one.second))
        << one.first;
}

TEST(DeviceMesh, TheLastNameIsTheFastest) {
  const GroupTree tree = tree_from("{framework: devicemesh, mesh: 'pp=2, dp=-1, tp=2'}", 12);
  EXPECT_EQ(listed(tree, "dp"), "0-4:2 1-5:2 6-10:2 7-11:2");
  EXPECT_EQ(tree.find("pp")->groups[1].ranks, (Ranks{1, 7}));
  EXPECT_EQ(tested(tree), "tp:all-reduce dp:all-reduce pp:sendrecv");
}

TEST(Torchtitan, ShardsOverWhatIsLeftAndKeepsExpertsConsecutive) {
  const GroupTree tree = tree_from("{framework: torchtitan, tp: 2, cp: 2, dpReplicate: 2, ep: 4}", 16);
  EXPECT_EQ(listed(tree, "fsdp"), "0-6:2 1-7:2 8-14:2 9-15:2");
  EXPECT_EQ(tree.find("dp_replicate")->groups[3].ranks, (Ranks{3, 11}));
  EXPECT_EQ(listed(tree, "ep"), "0-3 4-7 8-11 12-15");
  EXPECT_EQ(listed(tree, "efsdp"), "0,4 1,5 2,6 3,7 8,12 9,13 10,14 11,15");
}

TEST(Vllm, PipelinesAreFasterThanDataParallelism) {
  const GroupTree tree = tree_from("{framework: vllm, tp: 2, pp: 2, dp: 2, expertParallel: true}", 8);
  EXPECT_EQ(listed(tree, "pp"), "0,2 1,3 4,6 5,7");
  EXPECT_EQ(listed(tree, "ep"), "0-1,4-5 2-3,6-7");
  EXPECT_EQ(tested(tree_from("{framework: vllm, tp: 4}", 8)), "tp:all-reduce") << "further engines are apart";
  EXPECT_EQ(listed(tree_from("{framework: vllm, tp: 4, dcp: 2}", 4), "dcp"), "0-1 2-3");
  EXPECT_EQ(listed(tree_from("{framework: vllm, tp: 4, pcp: 2, dcp: 4}", 8), "dcp"), "0-1,4-5 2-3,6-7");
}

TEST(DeepSpeed, CutsExpertGroupsFromTheLanesOfEachStage) {
  const GroupTree tree = tree_from("{framework: deepspeed, tp: 2, ep: 4}", 16);
  EXPECT_EQ(listed(tree, "ep"), "0-6:2 8-14:2 1-7:2 9-15:2");
  EXPECT_EQ(tree.find("edp")->groups[0].ranks, (Ranks{0, 1, 8, 9}));
  EXPECT_EQ(listed(tree_from("{framework: deepspeed, pp: 2, ep: 2}", 8), "edp"), "0,2 1,3 4,6 5,7");
  EXPECT_EQ(listed(tree_from("{framework: deepspeed, ep: 2, dataBeforeExpert: true}", 8), "ep"),
            "0,4 1,5 2,6 3,7");
}

TEST(Grove, TestsEachScalingGroupReplicaAndEachCliqueThatStandsAlone) {
  const auto scaled = [](const std::string& replica, const std::string& role) {
    return "grove.io/podcliquescalinggroup: a-0-decode, grove.io/podcliquescalinggroup-replica-index: " +
           replica + ", grove.io/podclique: a-0-decode-" + replica + "-" + role;
  };
  const Roster roster = members(5, 2,
                                {scaled("0", "leader"), scaled("0", "worker"), scaled("1", "leader"),
                                 scaled("1", "worker"), "grove.io/podclique: a-0-prefill"});
  const GroupTree tree = build_tree(layout_of_pod(roster.members[0].pod), roster);
  EXPECT_EQ(listed(tree, "scaling-group"), "0-3 4-7");
  EXPECT_EQ(tree.find("clique")->name_of_group(0), "clique/a-0-prefill");
  EXPECT_EQ(tree.find("role")->parent, "scaling-group");
  EXPECT_EQ(listed(tree, "role"), "0-1 2-3 4-5 6-7");
  EXPECT_EQ(tested(tree), "scaling-group:all-reduce clique:all-reduce");
}

TEST(Megatron, ReadsItsOrderInAnyCase) {
  const std::string layout = "{framework: megatron, tp: 2, pp: 2, ep: 2, order: ";
  EXPECT_EQ(tree_from(layout + "TP-CP-EP-DP-PP}", 32).kinds.size(),
            tree_from(layout + "tp-cp-ep-dp-pp}", 32).kinds.size());
}

}  // namespace
}  // namespace muster::test
