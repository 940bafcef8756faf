#include "gate_lab.h"

namespace muster::test {
namespace {

TEST_F(GateLabTest, TheChartsOperatorGatesAndPlacesAJobThatOptsIn) {
  install_chart({"placement.webhook=true"});
  const std::string job = R"(apiVersion: batch/v1
kind: Job
metadata: {name: train}
spec:
  completionMode: Indexed
  completions: 3
  parallelism: 3
  template:
    metadata: {labels: {muster.dev/placement: enabled}}
    spec:
      restartPolicy: Never
      hostNetwork: true
      containers: [{name: main, image: "localhost/busybox:lab", command: ["true"], ports: [{containerPort: 29502}]}]
)";
  // Until the webhook serves, such pods are refused.
  ASSERT_TRUE(eventually([&] {
    return contains(run({"kubectl", "run", "trial", "--image", kBusybox, "-l", "muster.dev/placement=enabled",
                         "--dry-run=server", "-o", "json"})
                        .output,
                    "schedulingGates");
  }));
  apply(job);
  await_object(kube::kBatchJobs, {ns, "train"},
               [](const Doc& seen) { return kube::is_true(seen, "Complete"); });
  const std::vector<Doc> found = client().list(gangs, {ns});
  ASSERT_EQ(found.size(), 1);
  EXPECT_EQ(found[0]["status"]["needed"], Doc(3));
  for (const Doc& pod : client().list(kube::kPods, {ns, "job-name=train"}))
    EXPECT_EQ(pod["spec"]["nodeSelector"]["kubernetes.io/hostname"], pod["spec"]["nodeName"]);
  await_reason(kube::key_of(found[0]).name, "PodsEnded");
}

}  // namespace
}  // namespace muster::test
