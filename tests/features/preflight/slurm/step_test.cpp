#include <filesystem>

#include "base/files.h"
#include "formats/doc/parse.h"
#include "support/slurm_lab.h"

namespace muster::test {
namespace {

using testing::Each;
using testing::Not;

/// `srun muster preflight ... && srun train`, on real Slurm over links that the kernel shapes.
class PreflightStep : public InSlurmLab {
 protected:
  void SetUp() override {
    InSlurmLab::SetUp();
    if (!IsSkipped() && !HasFailure()) slurm({"cap", "all", "200mbit"});
  }

  /// In an allocation of n1 to n8. Each task's exit status goes to a file, and `prelude` runs before muster.
  Ended job(const std::string& flags, const std::string& srun = "--ntasks-per-node 1",
            const std::string& prelude = "") {
    const std::string task =
        folder.script("task", prelude + "\n" + program.back() + " preflight -o json " + flags +
                                  "\nstatus=$?; echo $status >>statuses; exit $status");
    const std::string script = folder.script(
        "job", "rm -f statuses trained; srun " + srun + " " + task + " && srun -N1 -n1 touch trained");
    for (const std::string& path : {task, script})
      std::filesystem::permissions(path, std::filesystem::perms::all);
    Strings words(program.begin(), program.end() - 1);
    words.insert(words.end(), {"salloc", "--quiet", "--exclusive", "--nodelist=n[1-8]", script});
    const ProcessResult result = run_process({.words = words, .env = env}, 4min);
    return {result.status.code, result.output, result.errors};
  }

  bool trained() const { return std::filesystem::exists(folder.path("trained")); }
  Strings statuses() const {
    const std::string text = read_file(folder.path("statuses"));
    const auto words = split_words(text);
    return {words.begin(), words.end()};
  }
};

const std::string kMegatron = "--framework megatron --tp 2 --pp 2 --ranks-per-node 2 --budget 3m";

TEST_F(PreflightStep, AHealthyJobStartsAndIsOfferedItsMap) {
  const Ended ended = job(kMegatron + " --write-map map.json");
  ASSERT_EQ(ended.json()["result"].text(), "passed") << ended.output << ended.errors;
  EXPECT_TRUE(trained());
  EXPECT_EQ(statuses(), Strings(8, "0"));
  EXPECT_EQ(ended.json()["groupsTested"].integer(), 8 + 4 + 8);
  EXPECT_THAT(ended.output, HasSubstr("the CPU probe is used"));
  const Doc last = parse_json(read_file(folder.path("map.json")), "map.json")["members"].items().at(7);
  EXPECT_EQ(
      last,
      parse_json(R"({"name": "n8", "node": "n8", "ranks": "14-15", "switches": ["leaf2", "spine"]})", ""));
}

TEST_F(PreflightStep, ACappedNodeStopsTheJobAndIsNamed) {
  slurm({"cap", "n6", "40mbit"});
  for (const std::string& layout : {kMegatron, std::string("--budget 3m")}) {
    const Ended ended = job(layout);
    EXPECT_THAT(ended.named("findings"), ElementsAre("n6 Slow")) << ended.output << ended.errors;
    EXPECT_FALSE(ended.json()["findings"].items().at(0)["groups"].items().empty());
    EXPECT_EQ(statuses(), Strings(8, "1"));
    EXPECT_FALSE(trained());
  }
}

TEST_F(PreflightStep, GroupsThatAvoidABrokenUplinkPassWhereTheWholeGangFails) {
  slurm({"cap", "up2", "20mbit"});
  const std::string flags = "--group 'dp=rank / 4' --budget 3m";
  const Ended own = job(flags);
  EXPECT_EQ(own.json()["result"].text(), "passed") << own.output << own.errors;
  EXPECT_TRUE(trained());

  const Ended whole = job(flags + " --whole-gang --max-bytes 512K");
  EXPECT_THAT(whole.named("findings"), Not(IsEmpty())) << whole.output << whole.errors;
  EXPECT_THAT(whole.named("findings"), Each(Not(testing::StartsWith("n")))) << "no node is to blame";
  EXPECT_FALSE(trained());
}

TEST_F(PreflightStep, SizesThatDoNotDivideAreRefusedOnceByEveryTask) {
  for (const char* ranks : {"", " --ranks-per-node 1"}) {
    const Ended ended = job(std::string("--framework megatron --tp 3") + ranks);
    EXPECT_EQ(statuses(), Strings(8, "2"));
    EXPECT_EQ(ended.output, "");
    const std::string cause = "the world size, 8, is not divisible by tp 3";
    EXPECT_THAT(ended.errors, HasSubstr(cause));
    EXPECT_EQ(ended.errors.find(cause), ended.errors.rfind(cause));
  }
}

TEST_F(PreflightStep, APeerThatNeverArrivesIsNamedAndTheJobStarts) {
  const Ended ended =
      job("--peer-timeout 10s --budget 3m", "--ntasks-per-node 1", "[[ $SLURMD_NODENAME == n5 ]] && exit 0");
  EXPECT_THAT(ended.named("untested"), ElementsAre("n5 NotReady")) << ended.output << ended.errors;
  EXPECT_THAT(ended.errors, HasSubstr("warning: could not test: n5: it did not arrive within"));
  EXPECT_TRUE(trained());
}

TEST_F(PreflightStep, RanksFollowTheStepsOwnLayoutAndOnlyTaskZeroPrints) {
  const Ended ended = job("--write-map map.json --budget 3m",
                          "--label -n6 --distribution arbitrary --nodelist n4,n2,n1,n4,n2,n1");
  EXPECT_EQ(statuses(), Strings(6, "0")) << ended.output << ended.errors;
  for (const std::string_view line : split(trim(ended.output), '\n'))
    EXPECT_TRUE(line.starts_with("0: ")) << line;
  const Doc map = parse_json(read_file(folder.path("map.json")), "map.json");
  Strings members;
  for (const Doc& member : map["members"].items())
    members.push_back(member["node"].text() + " " + member["ranks"].text());
  EXPECT_THAT(members, ElementsAre("n4 0,3", "n2 1,4", "n1 2,5"));
}

TEST_F(PreflightStep, TheSlurmBackendChecksNodesFromOutside) {
  slurm({"cap", "n3", "40mbit"});
  const Ended ended = muster({"preflight", "--backend", "slurm", "--device", "cpu", "--node-list", "n[1-4]",
                              "--budget", "3m", "-o", "json"});
  EXPECT_THAT(ended.named("findings"), ElementsAre("n3 Slow")) << ended.output << ended.errors;
}

}  // namespace
}  // namespace muster::test
