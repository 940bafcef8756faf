#include <filesystem>

#include "base/files.h"
#include "support/slurm_lab.h"

namespace muster::test {
namespace {

class Accounting : public InSlurmLab {
 protected:
  static Strings small(Strings more) {
    more.insert(more.end(),
                {"--backend", "slurm", "--category", "communication/cpu-all-reduce", "--max-bytes", "1K"});
    return more;
  }
};

TEST_F(Accounting, TheJobIsChargedAsAskedAndAnUnknownAccountIsRefusedInSlurmsWords) {
  EXPECT_EQ(certify(small({"--hosts", "n[1-2]", "--account", "ops", "--qos", "urgent"})).status, 0);
  EXPECT_TRUE(eventually([] {
    return contains(ctl({"sacct", "-aXnP", "--name=muster", "--format=user,account,qos,nodelist,state"}),
                    "tenant|ops|urgent|n[1-2]|COMPLETED");
  }));
  const Ended refused = certify(small({"--hosts", "n[1-2]", "--account", "other"}));
  EXPECT_EQ(refused.status, 3);
  EXPECT_THAT(refused.errors, HasSubstr("Invalid account"));
}

TEST_F(Accounting, APreemptionWithAGraceTimeBlamesNoNode) {
  env["MUSTER_PROBE_DRILL"] = "hang";
  start(small({"certify", "--hosts", "n2"}));
  await("all-reduce", "MUSTER_NODE=n2");
  const std::string urgent =
      ctl({"sbatch", "--parsable", "--qos=urgent", "--nodelist=n2", "-o", "/dev/null", "--wrap=true"});
  const Ended ended = finish();
  EXPECT_EQ(ended.status, 3) << ended.output << ended.errors;
  EXPECT_THAT(ended.named("findings"), IsEmpty());
  EXPECT_THAT(ended.json()["summary"].text(), HasSubstr("Slurm preempted job"));
}

TEST_F(Accounting, TheExampleScrontabChecksTheIdleNodes) {
  std::string table = read_file(source_path("examples/scrontab"));
  const std::string command = "/usr/local/bin/muster diagnose";
  table.replace(table.find(command), command.size(),
                "GLOO_SOCKET_IFNAME=data0 MUSTER_STATE_DIR=" + folder.path("state") + " " + program.back() +
                    " certify --category communication/cpu-all-reduce --max-bytes 1K --hosts 'n[1-3]'");
  table.replace(table.find("0 */6"), 5, "* *");
  folder.write("scrontab", "#SCRON --nodelist=n1 --chdir=" + folder.path() + "\n" + table);
  slurm({"user", "scrontab", folder.path("scrontab")});
  const std::string log = folder.path("muster-check.log");
  const auto passed = [&] { return std::filesystem::exists(log) && contains(read_file(log), "PASSED"); };
  // The next full minute may be one wait away.
  EXPECT_TRUE(eventually(passed) || eventually(passed))
      << (std::filesystem::exists(log) ? read_file(log) : ctl({"squeue"}));
  slurm({"user", "scrontab", "-r"});
  EXPECT_EQ(muster({"report", "-o", "json"}).json()["nodes"]["passed"].integer(), 2);
}

}  // namespace
}  // namespace muster::test
