#include <sys/stat.h>

#include <csignal>
#include <filesystem>

#include "base/files.h"
#include "support/fabric_server.h"
#include "support/muster.h"

namespace muster::test {
namespace {

const std::string rack = "7f3c2a10-5b4e-4d6a-9c1e-2b8f0e6d4a91";

/// Keeps a file with no Slurm at hand; the lab's tests have one.
class FileSync : public MusterTest {
 protected:
  Strings sync(const Strings& more, const std::string& form = "block") const {
    Strings words = {"topology", "sync", "--to",         "slurm", "--no-reconfigure",
                     "--format", form,   "--slurm-file", file};
    words.insert(words.end(), more.begin(), more.end());
    return words;
  }
  bool comes_to_hold(const std::string& path, const std::string& part) const {
    return eventually([&] { return std::filesystem::exists(path) && contains(read_file(path), part); });
  }
  std::string errors() const { return read_file(folder.path("errors")); }
  ino_t inode() const {
    struct stat status {};
    stat(file.c_str(), &status);
    return status.st_ino;
  }

  std::string file = folder.path("topology.conf");
};

TEST_F(FileSync, FollowsTheControllerAndKeepsTheLastGoodTopologyWhileItIsAway) {
  FabricServer server({"--model", "nvl8", "--hosts", "n[1-2]"});
  const auto fabric = [&](Strings words) {
    words.insert(words.begin(), {"fabric", "--server", server.address()});
    const Ended ended = muster(words);
    ASSERT_EQ(ended.status, 0) << ended.errors;
  };
  const pid_t follower = start(sync({"--fabric", server.address()}));
  ASSERT_TRUE(comes_to_hold(file, ".1\nBlockName=block001 Nodes=n[1-2]\nBlockSizes=2\n")) << errors();

  fabric({"remove", "default", "n2:0-1"});
  ASSERT_TRUE(comes_to_hold(file, "Nodes=n1\nBlockSizes=1\n")) << errors();
  EXPECT_TRUE(comes_to_hold(folder.path("errors"), "n2: its GPUs disagree about their clique")) << errors();

  const std::string last_good = read_file(file);
  server.kill(SIGKILL);
  ASSERT_TRUE(comes_to_hold(folder.path("errors"), "the last good topology stays")) << errors();
  EXPECT_EQ(muster(sync({"--fabric", server.address(), "--once"})).status, 3);
  EXPECT_EQ(read_file(file), last_good);

  server.start();
  fabric({"remove", "default", "n2:2-3"});
  fabric({"create", "tray2", "--id", "7", "n2"});
  EXPECT_TRUE(comes_to_hold(file, ".7\nBlockName=block002 Nodes=n2\nBlockSizes=1,2\n")) << errors();
  kill(follower, SIGTERM);
  EXPECT_EQ(finish().status, 0);
}

TEST_F(FileSync, FollowsAFileAndOutlastsABrokenOneAndAnUnreadHost) {
  const std::string source = folder.write("cliques", "n1: " + rack + ", 1\nn2: " + rack + ", 1\n");
  const pid_t follower = start(sync({source}));
  ASSERT_TRUE(comes_to_hold(file, "Nodes=n[1-2]\n")) << errors();
  replace_file(source, "");
  ASSERT_TRUE(comes_to_hold(folder.path("errors"), "cliques lists no node")) << errors();
  EXPECT_THAT(read_file(file), HasSubstr("Nodes=n[1-2]\n"));
  replace_file(source, "n1: " + rack + ", 1\nn2: NVIDIA-SMI has failed\nn3: " + rack +
                           ", 1\nn4: 00000000-0000-0000-0000-000000000000, 0\n");
  EXPECT_TRUE(comes_to_hold(file, "Nodes=n[1-3]\nBlockSizes=3\n")) << errors() << read_file(file);
  kill(follower, SIGINT);
  EXPECT_EQ(finish().status, 0);
}

TEST_F(FileSync, ReplacesTheFileOnlyWhenItDiffersAndKeepsWhatSomeoneElseWrote) {
  const std::string theirs = "SwitchName=mine Nodes=n[1-2]\n";
  folder.write("topology.conf", theirs);
  std::filesystem::permissions(file, std::filesystem::perms(0640));
  const ino_t original = inode();
  EXPECT_THAT(muster(sync({"--once", "-"}), "n[1-2] clique=a").output, HasSubstr("slurm: wrote "));
  const ino_t written = inode();
  EXPECT_NE(written, original);
  EXPECT_EQ(std::filesystem::status(file).permissions(), std::filesystem::perms(0640));
  EXPECT_EQ(read_file(file + ".before-muster"), theirs);
  EXPECT_THAT(muster(sync({"--once", "-"}), "n2,n1 clique=a").output, HasSubstr("slurm: up to date"));
  EXPECT_EQ(muster(sync({"--once", "-"}), "n[1-2]").status, 2);
  EXPECT_THAT(muster(sync({"--once", file})).errors, HasSubstr("cannot be a source too"));
  EXPECT_EQ(inode(), written);
}

TEST_F(FileSync, NeverTakesATopologyThatPartitionsMayNameOutOfYaml) {
  file = folder.write("topology.yaml", "- topology: ours\n  flat: true\n");
  EXPECT_THAT(muster(sync({"--once", "-"}, "yaml"), "n1 clique=a").errors, HasSubstr("muster did not write"));
  std::filesystem::remove(file);
  EXPECT_EQ(muster(sync({"--once", "-"}, "yaml"), "n1 clique=a").status, 0);
  EXPECT_EQ(muster(sync({"--once", "-"}, "yaml"), "n1").status, 2);
  EXPECT_THAT(read_file(file), HasSubstr("- topology: block"));
}

}  // namespace
}  // namespace muster::test
