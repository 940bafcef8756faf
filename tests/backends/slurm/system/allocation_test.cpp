#include <csignal>
#include <filesystem>

#include "base/files.h"
#include "support/slurm_lab.h"

namespace muster::test {
namespace {

using testing::Not;

class Allocations : public InSlurmLab {
 protected:
  static Strings small(const std::string& hosts, Strings more = {}) {
    more.insert(more.end(),
                {"--backend", "slurm", "--category", "communication/cpu-all-reduce", "--max-bytes", "1K"});
    if (!hosts.empty()) more.insert(more.end(), {"--hosts", hosts});
    return more;
  }
  /// Another user's job. Returns its id once it runs.
  static std::string occupy(const std::string& nodes) {
    std::string id =
        ctl({"sbatch", "--parsable", "--output=/dev/null", "--nodelist=" + nodes, "--wrap=sleep 600"});
    EXPECT_TRUE(eventually([&] { return ctl({"squeue", "-h", "-j", id, "-o", "%T"}) == "RUNNING"; }));
    return id;
  }
  static std::string our_job(const std::string& format = "%A") {
    return ctl({"squeue", "--noheader", "--name=muster", "--format=" + format});
  }
  void await_notice(const std::string& text) const {
    const auto errors = [&] { return read_file(folder.path("errors")); };
    EXPECT_TRUE(eventually([&] { return contains(errors(), text); })) << errors();
  }
  pid_t start_hanging(const std::string& hosts, Strings more = {}) {
    env["MUSTER_PROBE_DRILL"] = "hang";
    more.insert(more.begin(), "certify");
    const pid_t pid = start(small(hosts, more));
    await("all-reduce", "MUSTER_NODE=n2");
    return pid;
  }
};

TEST_F(Allocations, TheWholePartitionIsTestedInOneExclusiveJobWithOneStep) {
  // Each host sees a disk of its own there, and the controller another.
  const std::string own_disk = std::string(trim(slurm({"folder"}))) + "/tmp";
  ctl({"scontrol", "update", "NodeName=n12", "State=DRAIN", "Reason=fan"});
  shadow("srun", R"(echo "$*" | head -n 1 >>"$MUSTER_TEST/sruns"
[[ $1 != --jobid=* ]] || scontrol -o show job "${1#*=}" >"$MUSTER_TEST/job"
exec /usr/bin/srun "$@")");
  const Ended ended =
      certify(small("", {"--remote-dir", own_disk, "--nodes-per-job", "4", "--repeat-count", "2"}));
  EXPECT_EQ(ended.status, 3) << ended.output << ended.errors;
  EXPECT_EQ(ended.json()["nodes"]["passed"].integer(), 11);
  EXPECT_THAT(ended.named("untested"), ElementsAre("n12 NotReady"));
  EXPECT_THAT(ended.output, HasSubstr("Slurm has it drained: fan"));
  EXPECT_THAT(read_file(folder.path("job")),
              AllOf(HasSubstr("UserId=tenant"), HasSubstr(" NodeList=n[1-11] "),
                    HasSubstr("OverSubscribe=NO"), HasSubstr("NumCPUs=44"), HasSubstr("gpu:4")));
  EXPECT_THAT(split(trim(read_file(folder.path("sruns"))), '\n'),
              ElementsAre("--mpi=list", HasSubstr("muster-agents")));
}

TEST_F(Allocations, InsideAJobItsNodesAreTestedAndSharingIsWarnedOf) {
  run_behind({"salloc", "--quiet", "--nodelist=n[3-5]", "--nodes=3"});
  const Ended ended = certify(small(""));
  EXPECT_EQ(ended.status, 0) << ended.output << ended.errors;
  EXPECT_EQ(ended.json()["nodes"]["targeted"].integer(), 3);
  EXPECT_THAT(ended.output, HasSubstr("is not exclusive"));
  EXPECT_THAT(ended.output, HasSubstr("nothing could judge the speed")) << "its messages are too small";
}

TEST_F(Allocations, TimeInTheQueueStopsTheClocksAndANodeDrainedMeanwhileIsLeftOut) {
  const std::string other = occupy("n1");
  start(small("n[1-3]", {"certify", "--deadline", "10m"}));
  await_notice("Queued as job");
  ctl({"scontrol", "update", "NodeName=n3", "State=DRAIN", "Reason=psu"});
  await_notice("Going on without n3");
  ctl({"scancel", other});
  const Ended ended = finish();
  EXPECT_THAT(ended.named("untested"), ElementsAre("n3 NotReady")) << ended.output << ended.errors;
  EXPECT_EQ(ended.json()["nodes"]["passed"].integer(), 2);
  EXPECT_GE(ended.json()["run"]["queued"]["seconds"].number(), 1);
  EXPECT_NE(ended.json()["run"]["queued"]["reason"].text(), "");
}

TEST_F(Allocations, GivingUpInTheQueueBlamesNobodyAndWithdrawsTheJob) {
  const std::string other = occupy("n1");
  const Ended ended = certify(small("n[1-2]", {"--queue-timeout", "3s"}));
  EXPECT_EQ(ended.status, 3);
  EXPECT_THAT(ended.errors, HasSubstr("still queued after 3s: "));
  EXPECT_EQ(our_job(), "");
  for (const int signal : {SIGINT, SIGKILL}) {
    const pid_t pid = start(small("n[1-2]", {"certify"}));
    await_notice("Queued as job");
    kill(pid, signal);
    EXPECT_EQ(finish().status, signal == SIGINT ? 3 : 128 + SIGKILL);
    EXPECT_TRUE(eventually([&] { return our_job().empty(); }));
  }
  ctl({"scancel", other});
}

TEST_F(Allocations, AnUnpinnedWorkloadQueuesForAnyNodes) {
  const std::string other = occupy("n[1-2]");
  const Ended ended = muster({"run", "-", "--backend", "slurm", "--queue-timeout", "1m", "-o", "json"},
                             "kind: WorkloadRun\nspec: {numNodes: 2, orchestration: {placement: Unpinned}, "
                             "framework: {exec: {command: [hostname]}}}");
  EXPECT_EQ(ended.status, 0) << ended.output << ended.errors;
  ctl({"scancel", other});
  EXPECT_EQ(ended.json()["nodes"]["targeted"].integer(), 2);
}

TEST_F(Allocations, AReservationGivesTheNodesAndOthersAreToldOfIt) {
  ctl({"scontrol", "create", "reservation", "ReservationName=new", "StartTime=now", "Duration=60",
       "Users=tenant", "Nodes=n[7-8]"});
  const Ended inside = certify(small("", {"--reservation", "new", "--time-limit", "10m"}));
  EXPECT_EQ(inside.status, 0) << inside.output << inside.errors;
  EXPECT_EQ(inside.json()["nodes"]["targeted"].integer(), 2);
  EXPECT_THAT(certify(small("n[5-7]", {"--queue-timeout", "1m"})).output,
              HasSubstr("it is reserved; give --reservation"));
}

TEST_F(Allocations, WhatSlurmDoesNotHaveIsRefusedByName) {
  const auto refusal = [&](const Strings& flags, int status) {
    const Ended ended = certify(small("", flags));
    EXPECT_EQ(ended.status, status) << ended.errors;
    return ended.errors;
  };
  EXPECT_THAT(refusal({"--partition", "gpus"}, 2), HasSubstr("no partition 'gpus'; did you mean 'gpu'"));
  EXPECT_THAT(refusal({"--reservation", "none"}, 2), HasSubstr("no reservation 'none'"));
  EXPECT_THAT(refusal({"--hosts", "n[12-13]"}, 2), HasSubstr("no node 'n13'"));
  EXPECT_THAT(refusal({"--mpi", "pmx"}, 2), HasSubstr("did you mean 'pmix'"));
  EXPECT_THAT(refusal({"--salloc-args=--constraint=b300"}, 3), HasSubstr("Invalid feature"));
  EXPECT_THAT(refusal({"--hosts", "n1", "--container-image", "a.sqsh"}, 3), HasSubstr("--container-image"));
  env["SLURM_JOB_ID"] = "999999";
  EXPECT_THAT(refusal({}, 3), HasSubstr("job 999999, which Slurm does not know"));
}

TEST_F(Allocations, ASignalLeavesNothingAndAnInterruptedRunResumes) {
  const std::string stage = folder.path("stage");
  std::filesystem::create_directory(stage);
  std::filesystem::permissions(stage, std::filesystem::perms::all);
  kill(start_hanging("n[1-2]", {"--remote-dir", stage}), SIGKILL);
  EXPECT_TRUE(eventually([&] { return our_job().empty() && processes().empty(); }));
  kill(start_hanging("n[1-2]", {"--remote-dir", stage}), SIGTERM);
  const Ended ended = finish();
  EXPECT_EQ(ended.status, 3) << ended.output << ended.errors;
  EXPECT_THAT(our_job("%T"), Not(HasSubstr("RUNNING")));
  EXPECT_THAT(processes(), IsEmpty());
  env.erase("MUSTER_PROBE_DRILL");
  EXPECT_EQ(certify({"--resume"}).status, 0);
}

TEST_F(Allocations, AJobThatSlurmTakesAwayBlamesNoNode) {
  // One node alone, since several that are lost together are not blamed anyway.
  start_hanging("n2");
  ctl({"scancel", our_job()});
  const Ended ended = finish();
  EXPECT_EQ(ended.status, 3) << ended.output << ended.errors;
  EXPECT_THAT(ended.named("findings"), IsEmpty());
  EXPECT_THAT(ended.json()["summary"].text(), HasSubstr("Slurm took job"));
}

// Neither lab's Slurm has topology.yaml, so scripts answer as 25.05 does.
TEST_F(Allocations, BlocksAreAskedForInSegmentsAndATreeBesideThemIsKept) {
  shadow("scontrol", R"(case "$*" in
"show topoconf") printf -- '- %s\n' '{topology: racks, cluster_default: true, flat: false, tree: {}}' \
  '{topology: fabric, cluster_default: false, block: {}, flat: false}' ;;
"show topology" | "show topology racks") printf 'BlockName=%s BlockIndex=0 Nodes=%s BlockSize=2\n' r1 'n[1-2]' r2 'n[5-6]' ;;
"show topology fabric") exec /usr/bin/scontrol show topology ;;
*) exec /usr/bin/scontrol "$@" ;;
esac)");
  shadow("salloc", R"(echo "$*" >"$MUSTER_TEST/salloc"
for word; do shift; [[ $word == --segment=* ]] || set -- "$@" "$word"; done
exec /usr/bin/salloc "$@")");
  const Ended ended = certify(small("n[2-3,5]"));
  EXPECT_EQ(ended.json()["nodes"]["passed"].integer(), 2) << ended.output << ended.errors;
  EXPECT_THAT(ended.named("untested"), ElementsAre("n3 NotReady"));
  EXPECT_THAT(ended.output, HasSubstr("it is in no Slurm block"));
  EXPECT_THAT(
      read_file(folder.path("salloc")),
      AllOf(HasSubstr("--nodes=2 --exclude=n[1,3-4,6-12] --segment=1"), Not(HasSubstr("--nodelist"))));
  EXPECT_THAT(muster({"topology", "show", "--backend", "slurm"}).output,
              AllOf(HasSubstr("leaf2"), HasSubstr("r2")));
}

TEST_F(Allocations, WhenIdleTakesTheIdleNodesEvenFromInsideAJob) {
  const std::string other = occupy("n[4-12]");
  const Ended none = certify(small("n[4-5]", {"--when-idle"}));
  EXPECT_EQ(none.status, 3);
  EXPECT_THAT(none.errors, HasSubstr("no node is idle"));
  // As scrontab's job does, it has one core of a node.
  run_behind({"salloc", "--quiet", "--nodelist=n3"});
  const Ended ended = certify(small("", {"--when-idle"}));
  EXPECT_EQ(ended.status, 0) << ended.output << ended.errors;
  EXPECT_EQ(ended.json()["nodes"]["targeted"].integer(), 2);
  EXPECT_THAT(ended.named("untested"), IsEmpty());
  ctl({"scancel", other});
}

TEST_F(Allocations, WhenIdleWaitsForANodeThatMusterItselfDrained) {
  run_as_root();
  ctl({"scontrol", "update", "NodeName=n2", "State=DRAIN",
       "Reason=muster: communication/cpu-all-reduce: Slow"});
  // As when Slurm has not yet heard from the node again: its reservation starts late.
  shadow("scontrol", R"(exec /usr/bin/scontrol "${@/StartTime=now/StartTime=now+4}")");
  const Ended ended = certify(small("n[1-2]", {"--when-idle", "--drain"}));
  EXPECT_EQ(ended.json()["nodes"]["passed"].integer(), 2) << ended.output << ended.errors;
}

TEST_F(Allocations, WhenIdleNeverWaitsInTheQueue) {
  // Another job takes the node after muster has seen it idle.
  shadow("salloc", R"(/usr/bin/salloc --quiet --no-shell --job-name=first --nodelist=n1
exec /usr/bin/salloc "$@")");
  const Ended ended = certify(small("n[1-2]", {"--when-idle"}));
  EXPECT_EQ(ended.status, 3);
  EXPECT_THAT(ended.errors, HasSubstr("not to be had at once"));
  ctl({"scancel", "--name=first"});
}

TEST_F(Allocations, WhenIdleGivesWayToAJobThatWaitsForItsNodes) {
  start_hanging("n[1-2]", {"--when-idle"});
  const std::string other = occupy("n2");
  const Ended ended = finish();
  EXPECT_EQ(ended.status, 3) << ended.output << ended.errors;
  EXPECT_THAT(ended.named("findings"), IsEmpty());
  EXPECT_THAT(ended.json()["summary"].text(), HasSubstr("gave way to job " + other));
  ctl({"scancel", other});
}

TEST_F(Allocations, ANodeThatDiesInTheRunIsNamedAndTheJobIsGivenUp) {
  start_hanging("n[1-3]");
  slurm({"stop", "n2"});
  const Ended ended = finish();
  EXPECT_THAT(ended.named("findings"), ElementsAre("n2 AgentLost")) << ended.output << ended.errors;
  EXPECT_THAT(our_job("%T"), Not(HasSubstr("RUNNING")));
}

TEST_F(Allocations, ANodeThatSlurmWronglyBelievesUpIsLeftOut) {
  slurm({"stop", "n3"});
  const Ended ended = certify(small("n[1-3]"));
  EXPECT_THAT(ended.named("untested"), ElementsAre("n3 NotReady")) << ended.output << ended.errors;
  EXPECT_EQ(ended.json()["nodes"]["passed"].integer(), 2);
}

TEST_F(Allocations, SlurmctldBeingAwayIsRetriedAndThenCouldNotTest) {
  slurm({"stop", "ctl"});
  const Ended gave_up = certify(small("n[1-2]", {"--slurm-timeout", "1s"}));
  EXPECT_EQ(gave_up.status, 3);
  EXPECT_THAT(gave_up.json()["summary"].text(), HasSubstr("slurmctld does not answer"));
  start(small("n[1-2]", {"certify"}));
  await_notice("slurmctld does not answer; trying");
  slurm({"start", "ctl"});
  const Ended ended = finish();
  EXPECT_EQ(ended.status, 0) << ended.output << ended.errors;
}

}  // namespace
}  // namespace muster::test
