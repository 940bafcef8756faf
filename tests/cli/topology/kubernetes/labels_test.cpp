#include <csignal>

#include "base/files.h"
#include "support/fabric_server.h"
#include "support/kube/lab.h"

namespace muster::test {
namespace {

constexpr const char* kClique = "nvidia.com/gpu.clique";
constexpr const char* kDomain = "accelerator.topograph.run/domain";
constexpr const char* kDegraded = "muster.dev/fabric";
constexpr const char* kTier0 = "fabric.topograph.run/tier-0";
constexpr const char* kTier1 = "fabric.topograph.run/tier-1";

class TopologyInKubernetes : public KubeLabTest {
 protected:
  void TearDown() override {
    if (!IsSkipped() && !ns.empty()) {
      Strings words = {"label", "nodes", "n1", "n2", "n3"};
      for (const std::string key : {kClique, kDomain, kDegraded, kTier0, kTier1}) words.push_back(key + "-");
      kubectl(words);
    }
    KubeLabTest::TearDown();
  }

  /// "none" for a label that is missing.
  std::string label(const std::string& node, const char* key) const {
    const Doc object = client().get(kube::kNodes, {.name = node});
    return object["metadata"]["labels"].has(key) ? object["metadata"]["labels"][key].text() : "none";
  }
  bool comes_to_end_in(const std::string& node, const char* key, const std::string& end) const {
    return eventually([&] { return label(node, key).ends_with(end); });
  }
};

TEST_F(TopologyInKubernetes, NodeLabelsFollowThePartitions) {
  kubectl({"label", "node", "n3", std::string(kClique) + "=theirs"});
  FabricServer server({"--model", "nvl8", "--hosts", "n[1-2]"});
  const auto change = [&](Strings words) {
    words.insert(words.begin(), {"fabric", "--server", server.address()});
    EXPECT_EQ(muster(words).errors, "");
  };
  const pid_t follower = start({"topology", "sync", "--fabric", server.address(), "--to", "kubernetes"});
  ASSERT_TRUE(comes_to_end_in("n2", kClique, ".1")) << read_file(folder.path("errors"));
  EXPECT_EQ(label("n2", kDomain), label("n2", kClique));

  change({"remove", "default", "n2"});
  EXPECT_TRUE(comes_to_end_in("n2", kClique, "none"));
  EXPECT_EQ(label("n2", kDomain), "none");
  change({"create", "tray2", "--id", "7", "n2"});
  EXPECT_TRUE(comes_to_end_in("n2", kDomain, ".7"));
  change({"link", "down", "n1:0", "--links", "5"});
  EXPECT_TRUE(comes_to_end_in("n1", kDegraded, "degraded"));
  change({"link", "up", "n1:0"});
  EXPECT_TRUE(comes_to_end_in("n1", kDegraded, "none"));

  // Even with the source away, a label that someone removes comes back.
  server.kill(SIGKILL);
  kubectl({"label", "node", "n2", std::string(kClique) + "-"});
  EXPECT_TRUE(comes_to_end_in("n2", kClique, ".7"));
  EXPECT_THAT(label("n1", kClique), testing::EndsWith(".1"));
  EXPECT_EQ(label("n3", kClique), "theirs");
  kill(follower, SIGTERM);
  EXPECT_EQ(finish().status, 0);
}

TEST_F(TopologyInKubernetes, KubectlTakesOurCommandsAndSwitchesLeaveCliquesAlone) {
  const Ended commands =
      muster({"topology", "write", "--format", "labels", "-"}, "n[1-2] clique=rack1 leaf=a/b spine=s");
  ASSERT_EQ(run({"sh", "-e"}, commands.output).status, 0) << commands.output;
  EXPECT_EQ(label("n1", kTier1), "s");

  const Strings once = {"topology", "sync", "--to", "kubernetes", "--once", "-"};
  EXPECT_THAT(muster(once, "SwitchName=leaf Nodes=n[1-2],gone").output, HasSubstr("labelled n[1-2]"));
  EXPECT_EQ(label("n1", kTier1), "none");
  EXPECT_THAT(muster(once, "SwitchName=leaf Nodes=n[1-2],gone").output, HasSubstr("up to date"));
  const std::string shown = muster({"topology", "show", "--backend", "kubernetes"}).output;
  EXPECT_THAT(shown, HasSubstr("leaf (2 nodes)  n[1-2]"));
  EXPECT_THAT(shown, testing::ContainsRegex("rack1 +2 nodes"));
}

}  // namespace
}  // namespace muster::test
