// The test plays Kueue's part, as its topology ungater and its evictions were seen to go with 0.19.2.

#include "formats/doc/parse.h"
#include "formats/doc/write.h"
#include "operator/runs/lab/runs_lab.h"

namespace muster::test {
namespace {

class UnderAQueue : public RunsInLab {
 protected:
  void TearDown() override {
    if (!ns.empty()) offer_gpus("null");
    RunsInLab::TearDown();
  }

  void offer_gpus(const std::string& count) {
    for (const char* node : {"n1", "n2"}) {
      kubectl(
          {"patch", "node", node, "--subresource=status", "--type=merge", "-p",
           fmt::format(
               R"({{"status": {{"capacity": {{"nvidia.com/gpu": {0}}}, "allocatable": {{"nvidia.com/gpu": {0}}}}}}})",
               count)});
    }
  }

  /// Admits the Job whose name ends so, and sends its pods to `hosts` in the order of their indexes.
  kube::Key admit(const std::string& ending, const Strings& hosts) {
    kube::Key job;
    EXPECT_TRUE(in_time([&] {
      for (const Doc& one : client().list(kube::kBatchJobs, {ns})) {
        if (kube::key_of(one).name.ends_with(ending)) job = kube::key_of(one);
      }
      return !job.name.empty();
    }));
    client().modify(kube::kBatchJobs, job, [](Doc& one) {
      kube::at(one, {"spec", "template", "spec", "schedulingGates"})
          .push(Doc::object({{"name", "kueue.x-k8s.io/topology"}}));
      kube::at(one, {"spec", "suspend"}) = false;
    });
    const auto pods = [&] { return client().list(kube::kPods, {ns, "job-name=" + job.name}); };
    EXPECT_TRUE(in_time([&] { return pods().size() == hosts.size(); }));
    for (const Doc& pod : pods()) {
      const std::string& host =
          hosts.at(std::stoul(pod["metadata"]["labels"]["batch.kubernetes.io/job-completion-index"].text()));
      client().patch(
          kube::kPods, kube::key_of(pod),
          parse_yaml(fmt::format("spec: {{nodeSelector: {{kubernetes.io/hostname: {}}}, schedulingGates: "
                                 "[{{name: kueue.x-k8s.io/topology, $patch: delete}}]}}",
                                 host),
                     "")[0],
          kube::Patch::kStrategic);
    }
    return job;
  }
};

TEST_F(UnderAQueue, RanksFollowTheNodesAndAnEvictedJobIsQueuedAgain) {
  install_crds();
  offer_gpus("\"1\"");
  start_operator();
  const StartLog log;
  const std::string queued = ", gangScheduler: {schedulerName: kueue}";
  create_workload("pair", "n1, n2", 2,
                  log.framework("pair", "[ n$((MUSTER_NODE_RANK + 1)) = $MUSTER_NODE ] && sleep 5") + queued);
  const kube::Key first = admit("-g1", {"n2", "n1"});
  ASSERT_TRUE(in_time([&] { return log.starts("pair").size() == 2; }));
  client().patch(kube::kBatchJobs, first, parse_yaml("spec: {suspend: true}", "")[0]);
  admit("-a2", {"n2", "n1"});
  const Doc ended = await_end("pair");
  EXPECT_EQ(ended["phase"].text(), "Passed") << to_json(ended);
  EXPECT_EQ(log.starts("pair").size(), 4);

  create_workload("astray", "n1, n2", 2, log.framework("never") + queued);
  admit("-g1", {"n1", "n3"});
  EXPECT_THAT(to_json(await_end("astray")["untested"]), HasSubstr("Kueue has sent its pod to nodes with"));
}

}  // namespace
}  // namespace muster::test
