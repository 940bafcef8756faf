#include <fmt/core.h>

#include "base/files.h"
#include "support/slurm_lab.h"

namespace muster::test {
namespace {

class Steps : public InSlurmLab {
 protected:
  Ended run(const std::string& hosts, const std::string& spec, Strings flags = {}) {
    flags.insert(flags.begin(), {"certify", "-", "--backend", "slurm", "--hosts", hosts, "-o", "json"});
    return muster(flags, "kind: WorkloadRun\nspec:\n" + spec);
  }
};

TEST_F(Steps, EachNodeGetsItsWordsUnchangedAndAHangIsEndedOnTime) {
  const Ended ended = run("n[1-2]", R"(  numNodes: 1
  orchestration: {timeoutPerJob: 8s}
  framework: {exec: {command: [sh, -c, 'echo "$MUSTER_NODE got $0"; [ $MUSTER_NODE = n1 ] || sleep 500', 'a; $(b) "c']}}
)");
  EXPECT_THAT(ended.named("findings"), ElementsAre("n2 JobTimedOut")) << ended.output << ended.errors;
  EXPECT_THAT(logs_of(ended), HasSubstr("n1 got a; $(b) \"c\nn2 got a; $(b) \"c\n"));
  EXPECT_THAT(processes("sleep 500"), IsEmpty());
}

TEST_F(Steps, ATaskThatIsKilledNamesItsNodeAndAMissingProgramNone) {
  const Ended killed = run("n[1-3]", R"(  numNodes: 3
  framework: {exec: {command: [sh, -c, '[ $MUSTER_NODE_RANK != 1 ] || kill -SEGV $$; sleep 500']}}
)");
  EXPECT_THAT(killed.named("findings"), ElementsAre("n2 WorkloadFailed")) << killed.output << killed.errors;
  const Ended missing = run("n[1-2]", "  numNodes: 2\n  framework: {exec: {command: [no-such-program]}}\n");
  EXPECT_THAT(missing.named("untested"), ElementsAre("n1 LaunchFailed", "n2 LaunchFailed")) << missing.output;
}

TEST_F(Steps, OpenMpiRunsUnderSrunWithARankForEachGpuOfTheGres) {
  const Ended ended = run("n[1-2]", fmt::format(R"(  numNodes: 2
  env: [{{name: MARK, value: "a b"}}]
  config: {{inline: {{note: hello}}}}
  framework: {{mpi: {{binary: {}, args: [/config/note], mpiArgs: [--mca, pml, ob1, --mca, btl, "tcp,self", --mca, btl_tcp_if_include, data0]}}}}
)",
                                                shared_copy("tests/backends/hosts/mpi/mpi_sum")));
  EXPECT_EQ(ended.status, 0) << ended.output << ended.errors;
  EXPECT_THAT(logs_of(ended), HasSubstr("rank 7 sum 28 mark a b file hello"));
}

TEST_F(Steps, ALoneProgramMayBeAnMpiBuild) {
  const Ended ended =
      run("n1", fmt::format("  numNodes: 1\n  framework: {{exec: {{command: [{}, /dev/null]}}}}\n",
                            shared_copy("tests/backends/hosts/mpi/mpi_sum")));
  EXPECT_EQ(ended.status, 0) << ended.output << ended.errors;
  EXPECT_THAT(logs_of(ended), HasSubstr("rank 0 sum 0"));
}

// Debian has neither pyxis nor enroot, so a stand-in for srun takes its flags.
TEST_F(Steps, PyxisFlagsReachEveryStepAndTheImportTakesNoTime) {
  shadow("srun", R"(words=()
for word; do
  if [[ $word == --container-* ]]; then echo "$word" >>"$MUSTER_TEST/pyxis"; else words+=("$word"); fi
done
# As long as an image takes, which is longer than the job may.
[[ $* == *muster-agents* || $* == *muster-clean* ]] || sleep 6
exec /usr/bin/srun "${words[@]}")");
  shadow("enroot", R"([[ $1 == list ]] || { echo "$*" >>"$MUSTER_TEST/enroot"; exit; }
echo pyxis_mine; sed -n 's/--container-name=\(.*\):no_exec/pyxis_\1/p' "$MUSTER_TEST/pyxis" | sort -u)");
  const Ended ended =
      run("n1",
          "  numNodes: 1\n  orchestration: {timeoutPerJob: 5s}\n  framework: {exec: {command: [hostname]}}\n",
          {"--container-image", "/fs/job.sqsh", "--container-mounts", "/a:/b"});
  EXPECT_EQ(ended.status, 0) << ended.output << ended.errors;
  const std::string flags =
      "--container-image=/fs/job.sqsh\n--container-name=muster-[0-9]+-[0-9a-f]+:no_exec\n--container-mounts=/"
      "a:/b\n";
  EXPECT_THAT(read_file(folder.path("pyxis")), testing::MatchesRegex(flags + flags));
  EXPECT_THAT(read_file(folder.path("enroot")), testing::MatchesRegex("remove -f pyxis_muster-[-0-9a-f]+\n"));
}

}  // namespace
}  // namespace muster::test
