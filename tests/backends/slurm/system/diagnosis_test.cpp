#include <csignal>

#include "support/slurm_lab.h"

namespace muster::test {
namespace {

// The links are so slow and the faults so gross that a busy machine changes no verdict. bench/slurm has the
// fine ones.
class OverRealLinks : public InSlurmLab {
 protected:
  void SetUp() override {
    InSlurmLab::SetUp();
    if (!IsSkipped() && !HasFatalFailure()) slurm({"cap", "all", "50mbit"});
  }

  Ended diagnose(Strings flags = {}) { return run("diagnose", std::move(flags)); }
  Ended run(const std::string& command, Strings flags) {
    flags.insert(flags.begin(), {command, "--backend", "slurm", "--category", "communication/cpu-all-reduce",
                                 "--set", "minBytes=1M", "--max-bytes", "1M", "-o", "json"});
    return muster(flags);
  }
  static std::string state_of(const std::string& node) {
    return ctl({"sinfo", "--noheader", "--nodes=" + node, "--format=%T %E"});
  }
};

TEST_F(OverRealLinks, AWeakUplinkIsToldFromItsHostsAndDrainsNone) {
  run_as_root();
  slurm({"cap", "up2", "25mbit"});
  const Ended ended = diagnose({"--drain"});
  EXPECT_THAT(ended.named("findings"), ElementsAre("leaf2 Slow")) << ended.output << ended.errors;
  EXPECT_EQ(ctl({"sinfo", "--noheader", "--list-reasons"}), "");
}

TEST_F(OverRealLinks, AJobThatHoldsTheWholeClusterFillsTheUplinksUnlessToldNotTo) {
  const auto fills = [&](Strings flags) {
    flags.insert(flags.begin(), {"render", "--survey", "--backend", "slurm", "--category",
                                 "communication/cpu-all-reduce", "--test-scale", "diagnose", "-o", "json"});
    const Ended ended = muster(flags);
    EXPECT_EQ(ended.status, 0) << ended.errors;
    return contains(ended.output, "\"saturateUplinks\": true");
  };
  ctl({"scontrol", "update", "NodeName=n[5-12]", "State=DRAIN", "Reason=fan"});
  EXPECT_TRUE(fills({}));
  EXPECT_FALSE(fills({"--set", "saturateUplinks=false"}));
  EXPECT_FALSE(fills({"--hosts", "n[1-3]"}));
}

TEST_F(OverRealLinks, ABlackHoledHostIsNamedAndAnOrdinaryUserCannotDrainIt) {
  slurm({"loss", "n3", "100"});
  const Ended ended = diagnose({"--hosts", "n[1-4]", "--drain"});
  EXPECT_THAT(ended.named("findings"), ElementsAre(testing::StartsWith("n3 ")))
      << ended.output << ended.errors;
  EXPECT_THAT(ended.output, HasSubstr("n3 could not be drained"));
}

TEST_F(OverRealLinks, WithAPlanFlowsNameBothEndsOfAHostsCable) {
  slurm({"loss", "n2", "3"});
  folder.write("cabling.csv",
               "device,port,peer,peerPort\nn1,data0,leaf1,swp1\nn2,data0,leaf1,swp2\nn3,data0,leaf1,swp3\nn4,"
               "eth0,leaf1,swp4\n");
  const Ended ended = diagnose({"--hosts", "n[1-4]", "--inventory", folder.path("cabling.csv")});
  ASSERT_THAT(ended.named("findings"), ElementsAre("n2 data0 PacketLoss")) << ended.output << ended.errors;
  EXPECT_EQ(ended.json()["findings"].items()[0]["peer"].text(), "leaf1:swp2");
}

TEST_F(OverRealLinks, CertifyNamesAHostAtHalfRateAmongThree) {
  slurm({"cap", "n6", "25mbit"});
  const Ended ended = run("certify", {"--hosts", "n[5-7]"});
  EXPECT_THAT(ended.named("findings"), ElementsAre("n6 Slow")) << ended.output << ended.errors;
}

TEST_F(OverRealLinks, ALinkThatLosesPacketsIsNamedThoughTcpHidesIt) {
  slurm({"loss", "n2", "10"});
  const Ended ended = run("certify", {"--hosts", "n[1-4]"});
  EXPECT_THAT(ended.named("findings"), ElementsAre(testing::StartsWith("n2 ")))
      << ended.output << ended.errors;
}

TEST_F(OverRealLinks, ASlowHostIsDrainedAndResumedOnlyOnceItIsMended) {
  run_as_root();
  ctl({"scontrol", "update", "NodeName=n12", "State=DRAIN", "Reason=fan"});
  slurm({"cap", "n2", "20mbit"});
  const Strings flags = {"--hosts", "n[1-4]", "--drain"};
  const Ended slow = diagnose(flags);
  ASSERT_THAT(slow.named("findings"), ElementsAre("n2 Slow")) << slow.output << slow.errors;
  const std::string drained = state_of("n2");
  EXPECT_THAT(drained,
              testing::MatchesRegex(
                  R"(drain.* muster: communication/cpu-all-reduce: Slow \(run .*\); muster retest n2)"));
  EXPECT_THAT(muster({"report"}).output, HasSubstr("n2  drained"));

  // A test that is cut short leaves it as it was.
  env["MUSTER_PROBE_DRILL"] = "hang";
  const pid_t pid = start({"certify", "--backend", "slurm", "--category", "communication/cpu-all-reduce",
                           "--hosts", "n[1-2]", "--drain"});
  await("all-reduce", "MUSTER_NODE=n2");
  kill(pid, SIGKILL);
  env.erase("MUSTER_PROBE_DRILL");
  EXPECT_TRUE(eventually([&] {
    return contains(ctl({"scontrol", "show", "reservation"}), "No reservations");
  }));
  EXPECT_THAT(state_of("n2"), HasSubstr(drained.substr(drained.find(' '))));

  slurm({"cap", "n2", "50mbit"});
  const Ended mended = diagnose(flags);
  EXPECT_EQ(mended.status, 0) << mended.output << mended.errors;
  EXPECT_TRUE(eventually([&] { return state_of("n2") == "idle none"; })) << state_of("n2") << mended.output;
  EXPECT_EQ(state_of("n12"), "drained fan");
  EXPECT_THAT(ctl({"scontrol", "show", "reservation"}), HasSubstr("No reservations"));
}

TEST_F(OverRealLinks, ARetestFailsUntilTheRepairAndThenResumesTheNode) {
  run_as_root();
  slurm({"cap", "n2", "20mbit"});
  const Ended slow = diagnose({"--hosts", "n[1-4]", "--drain"});
  ASSERT_THAT(slow.named("findings"), ElementsAre("n2 Slow")) << slow.output << slow.errors;
  const auto reason = [] { return ctl({"sinfo", "--noheader", "--nodes=n2", "--format=%E"}); };
  const std::string drained = reason();

  // Without the variable, Gloo would take the management network, which is fast.
  env.erase("GLOO_SOCKET_IFNAME");
  const Ended stands = muster({"retest", "n2", "-o", "json"});
  EXPECT_EQ(stands.status, 1) << stands.output << stands.errors;
  EXPECT_THAT(stands.named("findings"), ElementsAre("n2 Slow"));
  EXPECT_EQ(reason(), drained);
  EXPECT_THAT(muster({"convictions"}).output, testing::ContainsRegex("n2: Slow in .*, drained: "));

  const std::string own = std::exchange(env["MUSTER_STATE_DIR"], folder.path("elsewhere"));
  const Ended elsewhere = muster({"retest", "n2"});
  EXPECT_EQ(elsewhere.status, 3);
  EXPECT_THAT(elsewhere.errors, HasSubstr("by run " + slow.json()["run"]["id"].text() + ", which is not in"));
  env["MUSTER_STATE_DIR"] = own;

  slurm({"cap", "n2", "50mbit"});
  const Ended mended = muster({"retest", "n2"});
  EXPECT_EQ(mended.status, 0) << mended.output << mended.errors;
  EXPECT_THAT(state_of("n2"), testing::MatchesRegex("[a-z]+ none")) << "it is ready for the next run";
  EXPECT_THAT(ctl({"scontrol", "show", "reservation"}), HasSubstr("No reservations"));
  EXPECT_EQ(muster({"retest", "n2"}).status, 2);
}

TEST_F(OverRealLinks, ADrainOfTheOlderReleaseIsListedAndReleasedByHand) {
  run_as_root();
  ctl({"scontrol", "update", "NodeName=n3", "State=DRAIN", "Reason=muster: compute/gemm: WrongData (run 7)"});
  ctl({"scontrol", "update", "NodeName=n4", "State=DRAIN", "Reason=fan"});
  EXPECT_EQ(muster({"convictions", "--backend", "slurm"}).output,
            "n3: WrongData in compute/gemm, run 7, drained\n");
  EXPECT_EQ(muster({"convictions", "--backend", "slurm", "--release", "n4"}).status, 2);
  EXPECT_EQ(muster({"convictions", "--backend", "slurm", "--release", "n3"}).status, 0);
  EXPECT_TRUE(eventually([&] { return state_of("n3") == "idle none"; })) << state_of("n3");
}

}  // namespace
}  // namespace muster::test
