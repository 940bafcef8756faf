#include <csignal>
#include <filesystem>

#include "base/files.h"
#include "base/hostlist.h"
#include "support/fabric_server.h"
#include "support/slurm_lab.h"

namespace muster::test {
namespace {

/// Puts the lab's own topology back afterwards.
class TopologyInSlurm : public InSlurmLab {
 protected:
  void SetUp() override {
    InSlurmLab::SetUp();
    if (IsSkipped() || HasFailure()) return;
    run_as_root();
    file = std::string(trim(slurm({"folder"}))) + "/topology.conf";
    original_ = read_file(file);
  }

  void TearDown() override {
    if (!file.empty()) {
      write_file(file, original_);
      std::filesystem::remove(file + ".before-muster");
      slurm({"reset"});
      scontrol("reconfigure");
    }
    InSlurmLab::TearDown();
  }

  /// On a busy machine scontrol now and then loses its connection.
  static std::string scontrol(const std::string& words) {
    return ctl({"sh", "-c", "for try in 1 2 3 4 5; do scontrol $0 && exit; done; exit 1", words});
  }
  static std::string loaded() { return scontrol("show topology") + "\n"; }
  bool slurm_shows(const std::string& part) {
    return eventually([&] { return contains(loaded(), part); });
  }

  std::string file;

 private:
  std::string original_;
};

TEST_F(TopologyInSlurm, SlurmLoadsTheTreesThatWeWriteAndShowsThemAsWeMeantThem) {
  const std::string scan =
      "CA 1 1 0xa 4x NDR - SW 9 1 0x1 ( 'n1 mlx5_0' - 'Quantum 2' )\nCA 2 1 0xb 4x NDR - SW 8 1 0x2 ( 'n1 "
      "mlx5_1' - 'Quantum 2' )\n"
      "CA 3 1 0xc 4x NDR - SW 7 1 0x3 ( 'n2 mlx5_0' - 'MF0;a b:X/U1' )\n";
  const std::string odd_names =
      "n1 leaf=sw123456789012345678901 spine=x\nn2 leaf=a,b[1]=# spine=x\nn3 leaf=x spine=x\nn4 leaf=007\nn5 "
      "leaf=7\n"
      "n6 leaf=root\nn[7-8] clique=c leaf=s01\nn9 leaf=s01\nn10 leaf=s1\nn11 leaf=" +
      std::string(80, 'l');
  for (const std::string& source : {scan, odd_names}) {
    const Ended synced = muster({"topology", "sync", "--to", "slurm", "--once", "-"}, source);
    ASSERT_EQ(synced.status, 0) << synced.errors;
    const std::string text = read_file(file);
    const auto tree_of = [&](const std::string& conf) {
      return muster({"topology", "show", "-"}, conf).output;
    };
    EXPECT_EQ(tree_of(loaded()), tree_of(text)) << text;
    EXPECT_EQ(ctl({"salloc", "--immediate=60", "--nodes=12", "printenv", "SLURM_JOB_NODELIST"}), "n[1-12]");
  }
  EXPECT_THAT(loaded(), HasSubstr("SwitchName=sw123456789012345678901_ Level=0 LinkSpeed=1 Nodes=n1\n"));
  EXPECT_THAT(muster({"topology", "show", "--backend", "slurm"}).output,
              HasSubstr("block001 (2 nodes)  n[7-8]"));
}

TEST_F(TopologyInSlurm, HostListsMeanWhatTheyMeanToSlurm) {
  for (const char* list : {"lx[15,18,32-33]", "rack[0-1]_blade[08-10]", "b04-[09-10],cn[1,3]",
                           "n[098-101],n7,[1-2]", "a[1-2]b[3,5]c[00-01]"}) {
    const Strings names = expand_hostlist(list);
    for (const std::string& form : {std::string(list), compress_hostlist(names)}) {
      const std::string expanded = ctl({"scontrol", "show", "hostnames", form});
      EXPECT_THAT(split(expanded, '\n'), testing::UnorderedElementsAreArray(names)) << form;
    }
  }
}

TEST_F(TopologyInSlurm, APartitionChangeReachesTheScheduler) {
  FabricServer server({"--model", "nvl8", "--hosts", "n[1-4]"}, {source_path("lab/slurm"), "ctl"});
  const auto fabric = [&](Strings words) {
    words.insert(words.begin(), {"fabric", "--server", server.address()});
    ASSERT_EQ(muster(words).status, 0);
  };
  const pid_t follower = start({"topology", "sync", "--fabric", server.address(), "--to", "slurm"});
  ASSERT_TRUE(slurm_shows("SwitchName=block001 Level=0 LinkSpeed=1 Nodes=n[1-2]\n"))
      << read_file(folder.path("errors"));
  EXPECT_THAT(loaded(), HasSubstr("SwitchName=no-topology Level=0 LinkSpeed=1 Nodes=n[5-12]\n"));

  fabric({"remove", "default", "n2"});
  fabric({"create", "tray2", "--id", "7", "n2"});
  ASSERT_TRUE(slurm_shows("SwitchName=block002 Level=0 LinkSpeed=1 Nodes=n2\n")) << loaded();
  EXPECT_THAT(read_file(file), HasSubstr(".7\nSwitchName=block002 Nodes=n2\n"));
  // Of these four, only n3 and n4 still share a clique.
  EXPECT_EQ(ctl({"srun", "--nodes=2", "--exclude=n[5-12]", "sh", "-c",
                 "[ $SLURM_PROCID != 0 ] || echo $SLURM_NODELIST"}),
            "n[3-4]");
  kill(follower, SIGTERM);
  EXPECT_EQ(finish().status, 0);
}

TEST_F(TopologyInSlurm, AFailedReconfigureIsMadeUpForAndAFileThatWouldStopSlurmIsNeverWritten) {
  const Strings once = {"topology", "sync", "--to", "slurm", "--once", "-"};
  const std::string before = read_file(file);
  for (const char* form : {"block", "yaml"}) {
    Strings words = once;
    words.insert(words.end(), {"--format", form});
    EXPECT_THAT(muster(words, "n1 clique=a").errors,
                HasSubstr("would not read this topology: it uses TopologyPlugin=topology/tree"));
  }
  EXPECT_EQ(muster(once, "elsewhere1 clique=a").status, 3);
  EXPECT_EQ(read_file(file), before);

  shadow(
      "scontrol",
      R"([[ $1 != reconfigure ]] || { echo 'Invalid user id' >&2; exit 1; }; exec /usr/bin/scontrol "$@")");
  EXPECT_EQ(muster(once, "n1 clique=a").status, 3);
  EXPECT_THAT(loaded(), testing::Not(HasSubstr("block001")));
  env.erase("PATH");
  EXPECT_THAT(muster(once, "n1 clique=a").output, HasSubstr("slurm: reconfigured"));
  EXPECT_THAT(loaded(), HasSubstr("SwitchName=block001"));
  EXPECT_THAT(muster(once, "n1 clique=a").output, HasSubstr("slurm: up to date"));
}

}  // namespace
}  // namespace muster::test
