#include "base/files.h"
#include "formats/doc/parse.h"
#include "formats/doc/write.h"
#include "support/muster.h"
#include "support/nccl_output.h"

namespace muster::test {
namespace {

class Commands : public MusterTest {
 protected:
  /// The words of `line`, and -o json.
  Ended json_of(const std::string& line) {
    const auto words = split_words(line);
    Strings arguments(words.begin(), words.end());
    arguments.insert(arguments.end(), {"-o", "json"});
    return muster(arguments);
  }

  /// The real agents and probe, over test doubles of the GPU libraries: four nodes of two GPUs.
  Ended on_gpu_doubles(const std::string& faults, const std::string& flags) {
    env["LD_LIBRARY_PATH"] = build_path("tests/node/probe/doubles");
    env["DOUBLE_FAULTS"] = faults;
    return json_of("preflight --device gpu --nodes 4 --max-bytes 256K --budget 4m " + flags);
  }
};

TEST_F(Commands, GroupsPrintsRankListsAndWhatCrossesWhat) {
  const std::string nodes = folder.write(
      "topology.conf", "SwitchName=a Nodes=n[1-3]\nSwitchName=b Nodes=n4\nSwitchName=top Switches=a,b\n");
  const Ended ended =
      json_of("groups --framework megatron --tp 2 --pp 2 --ranks-per-node 2 --inventory " + nodes);
  ASSERT_EQ(ended.status, 0) << ended.errors;
  EXPECT_EQ(to_json(ended.json()["groups"]["dp"]), "[[0,2],[1,3],[4,6],[5,7]]");
  EXPECT_EQ(to_json(ended.json()["crossing"]["tp"]), R"({"node":[],"switch":[]})");
  EXPECT_EQ(to_json(ended.json()["crossing"]["dp"]), R"({"node":[0,1,2,3],"switch":[2,3]})");
  EXPECT_THAT(
      muster({"groups", "--group", "ep=rank / 2", "--inventory", nodes, "--node-list", "n4,n1"}).output,
      HasSubstr("ep/0  ranks 0-1  n[1,4]  crosses node, switch"));
  EXPECT_THAT(muster({"groups", "--command", "vllm serve m -tp 4", "--world-size", "8"}).output,
              HasSubstr("tp/1  ranks 4-7\n"));
}

TEST_F(Commands, InAMixedFleetEachNodeHasARankForEachOfItsOwnGpus) {
  const std::string nodes =
      folder.write("hosts", "big[1-3] gpus=8 model=H100\nsmall[1-3] gpus=4 model=A100\n");
  const Ended ended = json_of("preflight --backend sim --group dp=0 --inventory " + nodes + " --write-map " +
                              folder.path("map"));
  EXPECT_EQ(ended.status, 0) << ended.output << ended.errors;
  const Doc map = parse_json(read_file(folder.path("map")), "the map");
  Strings ranks;
  for (const Doc& member : map["members"].items()) ranks.push_back(member["ranks"].text());
  EXPECT_THAT(ranks, ElementsAre("0-7", "8-15", "16-23", "24-27", "28-31", "32-35"));
}

TEST_F(Commands, BadInputIsRefusedBeforeAnyTraffic) {
  const std::string launcher = " --backend command --hosts n[1-4] --launcher " +
                               folder.script("launcher", "touch " + folder.path("ran"));
  const std::map<std::string, std::string> cases = {
      {"groups --framework megatron", "give --world-size"},
      {"groups --world-size 0", "--world-size: expected a whole number"},
      {"groups --world-size 12 --ranks-per-node 8", "no whole number of nodes"},
      {"groups --world-size 32 --ranks-per-node 8 --node-list n[1-2]", "take 4 nodes, and there are 2"},
      {"preflight --framework megatron --tp 3" + launcher, "not divisible by tp 3"},
      {"preflight --group x=1/(rank-1)" + launcher, "fails for rank 1"},
      {"preflight --backend kubernetes --hosts n[1-4]", "webhook adds the check"},
      {"preflight --mode watch" + launcher, "--mode: unknown value 'watch'"},
      {"preflight --category compute/gemm" + launcher, "is no collective"}};
  for (const auto& [line, cause] : cases) {
    const Ended ended = json_of(line);
    EXPECT_EQ(ended.status, 2) << line;
    EXPECT_THAT(ended.errors, HasSubstr(cause));
  }
  EXPECT_NE(access(folder.path("ran").c_str(), F_OK), 0);
  env["SLURM_JOB_ID"] = "7";
  EXPECT_THAT(json_of("preflight").errors, HasSubstr("run it as a step"))
      << "and not on four made-up local nodes";
}

TEST_F(Commands, ALauncherIsCalledForTheJobsOwnGroupsOnly) {
  const std::string log = folder.write("log", nccl_output(100));
  const std::string launcher =
      folder.script("launcher", "echo $MUSTER_HOSTS $1 >>" + folder.path("calls") + "; cat " + log);
  const Ended ended =
      json_of("preflight --backend command --hosts d,c,b,a --group ep=rank/2 --group pp=rank%2 --launcher " +
              launcher);
  EXPECT_EQ(ended.json()["result"].text(), "passed") << ended.output;
  const std::string calls = read_file(folder.path("calls"));
  EXPECT_THAT(
      split(trim(calls), '\n'),
      testing::UnorderedElementsAre("a all_reduce_perf_mpi", "b all_reduce_perf_mpi", "c all_reduce_perf_mpi",
                                    "d all_reduce_perf_mpi", "d,c alltoall_perf_mpi", "b,a alltoall_perf_mpi",
                                    "d,b sendrecv_perf_mpi", "c,a sendrecv_perf_mpi"));
  EXPECT_THAT(muster({"report"}).output, HasSubstr("PASSED: all 4 nodes passed preflight"));
}

TEST_F(Commands, WrongDataFailsTheJobUnlessTheCheckOnlyObserves) {
  env["MUSTER_PROBE_DRILL"] = "corrupt:node2";
  const Ended enforced = json_of("preflight --nodes 2 --budget 4m");
  EXPECT_EQ(enforced.status, 1) << enforced.output << enforced.errors;
  EXPECT_THAT(enforced.named("findings"), ElementsAre("node2 WrongData"));
  const Ended observed = json_of("preflight --nodes 2 --budget 4m --mode observe");
  EXPECT_EQ(observed.status, 0);
  EXPECT_EQ(observed.json()["result"].text(), "failed");
  EXPECT_THAT(observed.errors, HasSubstr("warning: node2 is at fault"));
}

TEST_F(Commands, EachGroupRunsOnItsOwnGpusAndASlowRailIsTracedToItsGroup) {
  const Ended ended = on_gpu_doubles("slow-rail:1:node3", "--framework megatron --tp 2");
  ASSERT_THAT(ended.named("findings"), ElementsAre("node3 Slow")) << ended.output << ended.errors;
  EXPECT_EQ(to_json(ended.json()["findings"].items()[0]["groups"]), R"(["dp/1"])");
}

TEST_F(Commands, GroupsThatStraddleNodesPassOnSoundGpusAndASlowGpuIsNamed) {
  env["DOUBLE_GPUS"] = "3";
  const Ended sound = on_gpu_doubles("", "--framework megatron --tp 2 --pp 3 --ep 4 --etp 1");
  EXPECT_EQ(sound.json()["result"].text(), "passed") << sound.output << sound.errors;
  EXPECT_THAT(on_gpu_doubles("slow:2:node4", "").named("findings"), ElementsAre("node4 gpu2 Slow"));
}

TEST_F(Commands, NcclThatCannotStartStrandsNoJob) {
  const Ended ended = on_gpu_doubles("nccl-shm:0", "--framework megatron --tp 2");
  EXPECT_EQ(ended.status, 0);
  EXPECT_EQ(ended.json()["result"].text(), "could-not-test") << ended.output;
  EXPECT_THAT(ended.errors, HasSubstr("warning: could not test"));
}

TEST_F(Commands, VariablesGiveTheSettingsThatFlagsDoNot) {
  const std::string line =
      "preflight --framework megatron --tp 3 --backend command --hosts n[1-4] --launcher true";
  env["MUSTER_PREFLIGHT_MODE"] = "observe";
  EXPECT_EQ(json_of(line).status, 0);
  EXPECT_EQ(json_of(line + " --mode enforce").status, 2);
}

TEST_F(Commands, ANodeThatIsListedTwiceHoldsItsRanksOnce) {
  EXPECT_EQ(json_of("groups --node-list a,b,a --ranks-per-node 2").json()["worldSize"].integer(), 4);
}

}  // namespace
}  // namespace muster::test
