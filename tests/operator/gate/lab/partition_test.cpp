#include <csignal>

#include "formats/doc/write.h"
#include "gate_lab.h"
#include "support/fabric_server.h"

namespace muster::test {
namespace {

const Strings kTrays = {"n1", "n2"};

/// Two trays of four GPUs, which are only counts on the nodes.
class GateOnAFabric : public GateLabTest {
 protected:
  void TearDown() override {
    if (!IsSkipped() && !ns.empty()) {
      client().remove_all(kube::kPods, {ns}, {.grace_seconds = 0});
      client().remove(crd::kind_of("ClusterTopology"), {"", "trays"});
      for (const std::string& node : kTrays) {
        advertise_gpus(node, Doc());
        kubectl({"label", "node", node, "nvidia.com/gpu.clique-", "accelerator.topograph.run/domain-"});
      }
    }
    KubeLabTest::TearDown();
  }

  void advertise_gpus(const std::string& node, const Doc& count) {
    const Doc gpus = Doc::object({{"nvidia.com/gpu", count}});
    client().patch(kube::kNodes, {"", node},
                   Doc::object({{"status", Doc::object({{"capacity", gpus}, {"allocatable", gpus}})}}),
                   kube::Patch::kMerge, "status");
  }

  void await_clique(const std::string& node, const std::string& end) {
    await_object(kube::kNodes, {"", node}, [&](const Doc& seen) {
      return seen["metadata"]["labels"]["nvidia.com/gpu.clique"].text().ends_with(end);
    });
  }

  void await_running(const std::string& gang) {
    for (const char* index : {"-0", "-1"})
      await_object(kube::kPods, {ns, gang + index},
                   [](const Doc& pod) { return pod["status"]["phase"].text() == "Running"; });
  }

  Ended audit(const std::string& gang) {
    return muster({"place", "-", "--audit"},
                  kubectl({"get", "pods", "-l", "muster.dev/gang=" + gang, "-o", "json"}));
  }
};

TEST_F(GateOnAFabric, ARequiredCliqueWaitsForTheMergeAndAPreferredOneReportsTheMiss) {
  for (const std::string& node : kTrays) advertise_gpus(node, "4");
  apply(R"(apiVersion: muster.dev/v1alpha1
kind: ClusterTopology
metadata: {name: trays}
spec:
  levels: [{domain: clique, key: nvidia.com/gpu.clique}, {domain: host, key: kubernetes.io/hostname}]
  preferredPackDomain: clique
)");
  const FabricServer fabric({"--model", "nvl8", "--hosts", "n[1-2]"});
  const auto change = [&](Strings words) {
    words.insert(words.begin(), {"fabric", "--server", fabric.address()});
    ASSERT_EQ(muster(words).errors, "");
  };
  const pid_t sync = start({"topology", "sync", "--fabric", fabric.address(), "--to", "kubernetes"});
  const auto split = [&] {
    change({"remove", "default", "n2"});
    change({"create", "tray2", "--id", "7", "n2"});
    await_clique("n1", ".1");
    await_clique("n2", ".7");
  };
  split();
  start_operator();

  const GangOfPods strict{
      .name = "strict", .annotations = {{"topology-name", "trays"}, {"pack-required", "clique"}}, .gpus = 4};
  create(strict);
  EXPECT_THAT(
      kube::find_condition(await_reason("strict", "DoesNotFit"), "Refused")["message"].text(),
      HasSubstr(
          "1 of 2 pods fit: strict requires one clique: the largest clique has 1 free node; 2 are needed"));
  const Ended asked = muster({"place", "-"}, to_json(Doc::array({strict.pod(0), strict.pod(1)})));
  EXPECT_EQ(asked.status, 1) << asked.errors;
  EXPECT_THAT(asked.output, HasSubstr("the largest clique has 1 free node"));

  create(GangOfPods{.name = "easy", .annotations = {{"topology-name", "trays"}}, .gpus = 4});
  const Doc easy = await_reason("easy", "Bound");
  await_running("easy");
  EXPECT_EQ(kube::find_condition(easy, "PreferencesMet")["status"].text(), "False");
  EXPECT_EQ(easy["status"]["constraints"].items().at(0)["propagated"], Doc(true));
  EXPECT_EQ(await_event("easy", "PreferenceMissed"),
            "easy prefers one clique, and reached cluster: the largest clique has 1 free node; 2 are needed");
  delete_pods("easy");
  await_object(gangs, {ns, "strict"}, [](const Doc& seen) { return seen["status"]["fit"] == Doc(1); });
  EXPECT_THAT(whereabouts("strict"), ElementsAre("gated", "gated"));

  change({"delete", "tray2"});
  change({"add", "default", "n2"});
  const Doc placed = await_reason("strict", "Bound");
  await_running("strict");
  EXPECT_EQ(whereabouts("strict"), kTrays);
  EXPECT_FALSE(kube::is_true(placed, "Refused"));
  EXPECT_TRUE(kube::is_true(placed, "PreferencesMet"));
  EXPECT_EQ(audit("strict").status, 0);

  split();
  const Ended audited = audit("strict");
  EXPECT_EQ(audited.status, 1) << audited.errors;
  EXPECT_THAT(audited.output, HasSubstr("it spans 2 cliques"));
  kill(sync, SIGTERM);
  finish();
}

}  // namespace
}  // namespace muster::test
