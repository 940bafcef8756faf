#include <fcntl.h>

#include <csignal>
#include <filesystem>

#include "base/files.h"
#include "base/shell_words.h"
#include "support/fabric_server.h"
#include "support/slurm_lab.h"

namespace muster::test {
namespace {

/// The lab with the hooks of deploy/slurm, and n1 to n4 in two NVLink domains.
class AdmitInSlurm : public InSlurmLab {
 protected:
  void SetUp() override {
    InSlurmLab::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    server.emplace(Strings{"--model", "nvl8", "--hosts", "n[1-4]"}, Strings{source_path("lab/slurm"), "ctl"});
    // Slurm looks for job_submit.lua beside its configuration.
    lab_folder_ = trim(slurm({"folder"}));
    for (const char* name : {"job_submit.lua", "admit-prolog"})
      write_file(lab_folder_ + "/" + name, read_file(source_path("deploy/slurm/") + name));
    std::filesystem::permissions(lab_folder_ + "/admit-prolog", std::filesystem::perms::owner_all);
    configure("");
    std::string settings =
        setting_file("slurm.conf") + "JobSubmitPlugins=lua\nPrologSlurmctld=" + lab_folder_ +
        "/admit-prolog\nPartitionName=nvl Nodes=n[1-4]\nPartitionName=strict Nodes=n[1-4]\n";
    std::string topology = setting_file("topology.conf");
    // A release that has blocks runs under them, with one for each domain.
    if (ctl({"sinfo", "--version"}) >= "slurm-wlm 24") {
      settings.replace(settings.find("topology/tree"), 13, "topology/block");
      // Of two blocks that fit equally well, Slurm takes the last.
      topology = "BlockName=b Nodes=n[3-4]\nBlockName=a Nodes=n[1-2]\nBlockSizes=2,4\n";
    }
    restart_with({{"slurm.conf", settings}, {"topology.conf", topology}});
  }

  void configure(const std::string& more) const {
    write_file(lab_folder_ + "/muster-admit.conf",
               read_file(source_path("deploy/slurm/muster-admit.conf")) + "MUSTER=" + build_path("muster") +
                   "\nMUSTER_CLIQUE_TABLE=" + folder.path("cliques") +
                   "\nMUSTER_ONE_CLIQUE_PARTITIONS=other,strict" + "\nMUSTER_FABRIC_TIMEOUT=1m\nSLURM_CONF=" +
                   lab_folder_ + "/slurm.conf\nMUSTER_FABRIC_SERVER=" + server->address() + "\r\n" + more);
  }

  Strings on_controller(const std::string& line) const {
    Strings words = {source_path("lab/slurm"), "ctl", build_path("muster")};
    for (const std::string& word : shell_split(line)) words.push_back(word);
    words.insert(words.end(), {"--server", server->address(), "--timeout", "1m"});
    return words;
  }

  void change(const std::string& line) const {
    const ProcessResult result = run_process({.words = on_controller("fabric " + line)}, 2min);
    EXPECT_TRUE(result.status.ok()) << line << ": " << result.errors;
  }

  /// One of Slurm's commands, as an ordinary user.
  ProcessResult user(const std::string& line) const {
    Strings words = {source_path("lab/slurm"), "user", "env", "--chdir=" + folder.path()};
    for (const std::string& word : shell_split(line)) words.push_back(word);
    return run_process({.words = words}, 2min);
  }

  /// Submits a job that notes its nodes in the file `ran`, and returns its id.
  std::string submit(const std::string& flags) const {
    const ProcessResult result =
        user("sbatch --parsable -p nvl -o /dev/null --wrap 'echo $SLURM_JOB_NODELIST >>ran' " + flags);
    EXPECT_TRUE(result.status.ok()) << result.errors;
    return std::string(trim(result.output));
  }

  static std::string await_job(const std::string& id, const std::string& words) {
    std::string job;
    EXPECT_TRUE(eventually([&] {
      return contains(job = ctl({"scontrol", "show", "job", id}), words);
    })) << job;
    return job;
  }

  std::optional<FabricServer> server;

 private:
  std::string lab_folder_;
};

TEST_F(AdmitInSlurm, EightGpusOverTwoCliquesAreRefusedAndRunAfterTheMerge) {
  const Process writer({.words = on_controller("admit --watch --table " + folder.path("cliques"))});
  const auto table_has = [&](const std::string& words) {
    return eventually([&] {
      return std::filesystem::exists(folder.path("cliques")) &&
             contains(read_file(folder.path("cliques")), words);
    });
  };
  change("remove default n2");
  change("create tray2 --id 7 n2");
  change("remove default n4");
  ASSERT_TRUE(table_has("outside n4"));
  const auto refusal = [&](const std::string& flags) {
    const ProcessResult result = user("sbatch -p nvl -o /dev/null --wrap true " + flags);
    EXPECT_FALSE(result.status.ok()) << flags;
    return result.errors;
  };
  for (const char* size :
       {"--gpus 8", "-N2 --gres gpu:4", "-N2 --gpus-per-node 4", "-n8 --gpus-per-task 1"}) {
    EXPECT_THAT(refusal(std::string("--comment one-clique ") + size),
                HasSubstr("would not get it: it needs 8 GPUs, and the largest clique that it can have is n1, "
                          "with 4 GPUs on 1 node"));
  }
  EXPECT_THAT(refusal("-p strict -N2"), HasSubstr("it needs 2 nodes"));
  EXPECT_THAT(refusal("--comment 'mine, one-clique' -w 'n[1-2]'"),
              testing::ContainsRegex("n1 is in clique .*1 and n2 in clique .*7"));
  EXPECT_THAT(refusal("--comment one-clique -w n4"), HasSubstr("n4 is in no partition"));
  const std::string indifferent = submit("--gpus 8 --comment not-one-clique");
  await_job(indifferent, "JobState=COMPLETED");

  change("delete tray2");
  change("add default n2");
  ASSERT_TRUE(table_has(" 2 8 n[1-2] "));
  const ProcessResult merged = user("srun -p strict --gpus 8 -N2 -x 'n[3-4]' printenv SLURM_JOB_NODELIST");
  EXPECT_EQ(merged.output, "n[1-2]\nn[1-2]\n") << merged.errors;
}

TEST_F(AdmitInSlurm, ThePrologReroutesHoldsOrCancelsAndDrainsNoNode) {
  // Slurm takes the first two free nodes, n1 and n2. There is no table, so only the prolog checks.
  change("remove default n2");
  change("create tray2 --id 7 n2");
  const std::string rerouted = await_job(submit("--gpus 8 --comment one-clique"), "JobState=COMPLETED");
  EXPECT_THAT(rerouted, HasSubstr("AdminComment=muster: re-routed to n[3-4], clique "));
  EXPECT_EQ(read_file(folder.path("ran")), "n[3-4]\n");

  const ProcessResult interactive = user("srun -p nvl -w 'n[1-2]' --comment one-clique hostname");
  EXPECT_EQ(interactive.output, "");
  EXPECT_THAT(interactive.errors,
              HasSubstr("muster: refused, since its nodes are not in one NVLink clique: n1 in clique"));

  const std::string held = submit("--gpus 8 -x 'n[3-4]' --comment one-clique");
  EXPECT_THAT(await_job(held, "muster: held"),
              testing::AllOf(HasSubstr("it needs 8 GPUs on 2 nodes"), HasSubstr("Reason=JobHeldUser")));
  const std::string moved = submit("--hold -N2 -w 'n[1-2]'");
  EXPECT_TRUE(user("scontrol update JobId=" + moved + " Partition=strict").status.ok());
  EXPECT_TRUE(user("scontrol release " + moved).status.ok());
  await_job(moved, "muster: held");
  change("delete tray2");
  change("add default n2");
  EXPECT_TRUE(user("scontrol release " + held).status.ok());
  await_job(held, "JobState=COMPLETED");
  EXPECT_EQ(read_file(folder.path("ran")), "n[3-4]\nn[1-2]\n");

  server->kill(SIGTERM);
  EXPECT_THAT(user("srun -p strict hostname").errors, HasSubstr("its NVLink clique cannot be checked"));
  configure("MUSTER_WHEN_UNKNOWN=admit");
  EXPECT_EQ(user("srun -p strict -w n1 hostname").output, "n1\n");
  EXPECT_EQ(ctl({"sinfo", "-h", "-t", "drain,down", "-o", "%N"}), "");
}

}  // namespace
}  // namespace muster::test
