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

  Ended diagnose(Strings flags = {}) {
    flags.insert(flags.begin(),
                 {"diagnose", "--backend", "slurm", "--category", "communication/cpu-all-reduce", "--set",
                  "minBytes=1M", "--max-bytes", "1M", "-o", "json"});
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

TEST_F(OverRealLinks, ASlowHostIsDrainedAndResumedOnlyOnceItIsMended) {
  run_as_root();
  ctl({"scontrol", "update", "NodeName=n12", "State=DRAIN", "Reason=fan"});
  slurm({"cap", "n2", "20mbit"});
  const Strings flags = {"--hosts", "n[1-4]", "--drain"};
  const Ended slow = diagnose(flags);
  ASSERT_THAT(slow.named("findings"), ElementsAre("n2 Slow")) << slow.output << slow.errors;
  const std::string drained = state_of("n2");
  EXPECT_THAT(drained,
              testing::MatchesRegex(R"(drain.* muster: communication/cpu-all-reduce: Slow \(run .*\))"));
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

}  // namespace
}  // namespace muster::test
