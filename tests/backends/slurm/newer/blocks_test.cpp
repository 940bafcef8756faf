#include <csignal>

#include "base/files.h"
#include "support/fabric_server.h"
#include "support/slurm_lab.h"

namespace muster::test {
namespace {

/// The lab under topology/block, with two racks, and n9 to n12 in no block.
class Blocks : public InSlurmLab {
 protected:
  void SetUp() override {
    InSlurmLab::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    std::string settings = setting_file("slurm.conf");
    settings.replace(settings.find("topology/tree"), 13, "topology/block");
    restart_with(
        {{"slurm.conf", settings},
         {"topology.conf", "BlockName=r1 Nodes=n[1-4]\nBlockName=r2 Nodes=n[5-8]\nBlockSizes=4,8\n"}});
  }

  static bool slurm_shows(const std::string& part) {
    return eventually([&] {
      return contains(ctl({"sh", "-c", "scontrol show topology || true"}) + "\n", part);
    });
  }
};

TEST_F(Blocks, NodesOfSeveralBlocksAreTestedTogetherAndOneInNoBlockIsLeftOut) {
  const Ended ended = certify({"--backend", "slurm", "--category", "communication/cpu-all-reduce",
                               "--max-bytes", "1K", "--hosts", "n[2,5,9]", "--queue-timeout", "1m"});
  EXPECT_EQ(ended.json()["nodes"]["passed"].integer(), 2) << ended.output << ended.errors;
  EXPECT_THAT(ended.named("untested"), ElementsAre("n9 NotReady"));
  EXPECT_THAT(ended.output, HasSubstr("it is in no Slurm block"));
  EXPECT_THAT(muster({"topology", "show", "--backend", "slurm"}).output,
              testing::ContainsRegex("r2 +4 nodes  n.5-8."));
}

TEST_F(Blocks, APartitionChangeSplitsThemAndAMergeLetsTheJobRun) {
  run_as_root();
  FabricServer server({"--model", "nvl8", "--hosts", "n[1-2]"}, {source_path("lab/slurm"), "ctl"});
  const auto fabric = [&](Strings words) {
    words.insert(words.begin(), {"fabric", "--server", server.address()});
    ASSERT_EQ(muster(words).status, 0);
  };
  const auto in_one_block = [] {
    return ctl({"sh", "-c",
                "srun --immediate=10 -N2 --segment=2 --gpus=8 printenv SLURM_JOB_NODELIST 2>&1 || true"});
  };
  const pid_t follower = start({"topology", "sync", "--fabric", server.address(), "--to", "slurm"});
  ASSERT_TRUE(slurm_shows("Nodes=n[1-2] BlockSize=2\n")) << read_file(folder.path("errors"));

  fabric({"remove", "default", "n2"});
  fabric({"create", "tray2", "--id", "7", "n2"});
  ASSERT_TRUE(slurm_shows("Nodes=n2 BlockSize=1\n")) << setting_file("topology.conf");
  EXPECT_THAT(in_one_block(), HasSubstr("Unable to allocate resources"));

  fabric({"delete", "tray2"});
  fabric({"add", "default", "n2"});
  ASSERT_TRUE(slurm_shows("Nodes=n[1-2] BlockSize=2\n"));
  EXPECT_EQ(in_one_block(), "n[1-2]\nn[1-2]");
  kill(follower, SIGTERM);
  EXPECT_EQ(finish().status, 0);
}

TEST_F(Blocks, SlurmLoadsTheSizesThatWeWriteForRacksThatAreShort) {
  run_as_root();
  const Ended synced = muster({"topology", "sync", "--to", "slurm", "--once", "-"},
                              "n[1-4] clique=a\nn[5-7] clique=b\nn[8-11] clique=c\n");
  ASSERT_EQ(synced.status, 0) << synced.errors;
  EXPECT_THAT(setting_file("topology.conf"), HasSubstr("BlockSizes=3,6\n"));
  ASSERT_TRUE(slurm_shows("Nodes=n[5-7] BlockSize=3\n"));
  const Ended ended = certify({"--backend", "slurm", "--category", "communication/cpu-all-reduce",
                               "--max-bytes", "1K", "--queue-timeout", "1m"});
  EXPECT_EQ(ended.json()["nodes"]["passed"].integer(), 11) << ended.output << ended.errors;
}

}  // namespace
}  // namespace muster::test
