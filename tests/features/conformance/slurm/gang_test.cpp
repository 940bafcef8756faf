#include <csignal>

#include "base/files.h"
#include "support/slurm_lab.h"

namespace muster::test {
namespace {

class GangOnSlurm : public InSlurmLab {
 protected:
  static Strings words(const std::string& window, const Strings& more = {}) {
    Strings all = {"conformance", "gang", "--backend", "slurm", "--scheduler", "slurm", "--window", window};
    all.insert(all.end(), more.begin(), more.end());
    return all;
  }

  Ended check(Strings more = {}) {
    more.insert(more.end(), {"-o", "json"});
    return muster(words("2s", more));
  }

  static void await_refusal() {
    ASSERT_TRUE(eventually([] {
      return ctl({"squeue", "--noheader", "--name=muster-gang-negative-1", "--format=%r"}) == "Resources";
    }));
  }

  static void set_partition(const std::string& setting) {
    ctl({"scontrol", "update", "PartitionName=gpu", setting});
  }
  static Doc phase(const Ended& ended, size_t index) { return ended.json()["phases"].items().at(index); }
};

TEST_F(GangOnSlurm, PassesBothPhasesOnTheNodesThatAreInService) {
  ctl({"scontrol", "update", "NodeName=n5", "State=DRAIN", "Reason=repair"});
  const Ended ended = check();
  ASSERT_EQ(ended.status, 0) << ended.errors;
  const Doc positive = phase(ended, 1);
  ASSERT_EQ(positive["members"].items().size(), 2);
  EXPECT_NE(positive["members"].items()[0]["node"].text(), positive["members"].items()[1]["node"].text());
  EXPECT_EQ(ended.json()["sizing"]["nodes"].text(), "n[1-4,6-12]");
  const Doc refused = phase(ended, 2)["members"].items().back();
  EXPECT_EQ(refused["state"].text() + " " + refused["note"].text() + " " + refused["node"].text(),
            "PENDING Resources ");
  EXPECT_THAT(ended.output, testing::Not(HasSubstr("--gres")));
  EXPECT_EQ(ctl({"squeue", "--noheader", "--states=pending,running"}), "");
}

TEST_F(GangOnSlurm, APartitionsLimitIsNoRefusalAndFewerHostsGetRoundIt) {
  set_partition("MaxNodes=4");
  const Ended limited = check();
  const Ended narrowed = check({"--hosts", "n[9-12]"});
  set_partition("MaxNodes=UNLIMITED");
  EXPECT_EQ(limited.status, 3) << limited.errors;
  EXPECT_THAT(limited.json()["summary"].text(), HasSubstr("pends for PartitionNodeLimit"));
  EXPECT_EQ(narrowed.status, 0) << narrowed.errors;
  EXPECT_THAT(phase(narrowed, 1)["message"].text(), testing::ContainsRegex(R"(on n\[(9|1[0-2])[-,])"));
  EXPECT_EQ(muster(words("2s", {"--partition", "gup"})).status, 2);
}

TEST_F(GangOnSlurm, AJobThatGetsTheHeldNodeTooFailsByItsNumber) {
  set_partition("OverSubscribe=FORCE:2");
  const Ended ended = check();
  set_partition("OverSubscribe=NO");
  ASSERT_EQ(ended.status, 1) << ended.errors;
  EXPECT_THAT(ended.named("findings"),
              ElementsAre(phase(ended, 2)["members"].items().back()["name"].text() + " PartlyScheduled"));
}

TEST_F(GangOnSlurm, ASchedulerThatStopsDuringTheWindowIsNotCredited) {
  start(words("10s"));
  await_refusal();
  set_partition("State=DOWN");
  const Ended ended = finish();
  set_partition("State=UP");
  EXPECT_EQ(ended.status, 3) << ended.errors;
  EXPECT_EQ(phase(ended, 1)["result"].text(), "passed");
  EXPECT_THAT(ended.json()["summary"].text(), HasSubstr("pends for PartitionDown"));
}

TEST_F(GangOnSlurm, AnInterruptCouldNotTestAndLeavesNoJob) {
  const pid_t pid = start(words("10m"));
  await_refusal();
  kill(pid, SIGTERM);
  const Ended ended = finish();
  EXPECT_EQ(ended.status, 3) << ended.errors;
  EXPECT_THAT(ended.json()["summary"].text(), HasSubstr("interrupted (SIGTERM)"));
  EXPECT_EQ(ctl({"squeue", "--noheader", "--states=pending,running"}), "");
}

TEST_F(GangOnSlurm, ACertificationHasItBesideCategoriesThatTakeTheNodes) {
  write_file(folder.path("cert.yaml"), R"(
apiVersion: muster.dev/v1alpha1
kind: Certification
metadata: {name: with-gangs}
spec:
  target: {}
  categories:
  - {domain: communication, variant: cpu-all-reduce, options: {maxBytes: 4K}}
  - {domain: scheduling, variant: gang, options: {window: 2s}}
)");
  const Ended ended = certify({folder.path("cert.yaml"), "--backend", "slurm", "--hosts", "n[1-2]"});
  ASSERT_EQ(ended.status, 0) << ended.output << ended.errors;
  EXPECT_THAT(logs_of(ended), HasSubstr("for all 2 nodes was given none"));
}

}  // namespace
}  // namespace muster::test
