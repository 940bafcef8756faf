#include <filesystem>

#include "../pytorch.h"
#include "support/kube/lab.h"

namespace muster::test {
namespace {

constexpr const char* kJob = R"(
apiVersion: batch/v1
kind: Job
metadata: {{name: train}}
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  backoffLimitPerIndex: 0
  template:
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 1
      containers:
        - name: main
          image: {image}
          # The first process of a container cannot kill itself.
          command: [sh, -c, '{python} /lab/gloo-job.py /dumps {fault} {rank}; exit $?']
          env: [{{name: GLOO_SOCKET_IFNAME, value: eth0}}]
          volumeMounts: [{{name: torch, mountPath: {prefix}}}, {{name: lab, mountPath: /lab}}, {{name: dumps, mountPath: /dumps}}]
      volumes:
        - {{name: torch, hostPath: {{path: {prefix}}}}}
        - {{name: lab, hostPath: {{path: {lab}}}}}
        - {{name: dumps, hostPath: {{path: {dumps}}}}}
)";

class ExplainOnKubernetes : public KubeLabTest, public testing::WithParamInterface<PlantedFault> {};

TEST_P(ExplainOnKubernetes, TheRankAndNodeOfARealPyTorchJobAreNamed) {
  const auto [fault, rank, cause] = GetParam();
  const std::filesystem::path python = python_with_pytorch();
  if (python.empty()) GTEST_SKIP() << "needs micromamba";
  const std::string dumps = folder.path("dumps");
  std::filesystem::create_directory(dumps);
  apply(fmt::format(kJob, fmt::arg("image", image("plain")), fmt::arg("python", python.string()),
                    fmt::arg("fault", fault), fmt::arg("rank", rank),
                    fmt::arg("prefix", python.parent_path().parent_path().string()),
                    fmt::arg("lab", source_path("lab")), fmt::arg("dumps", dumps)));
  const int ending = fault == std::string("stall") ? 3 : 4;
  await_object(kube::kBatchJobs, {ns, "train"},
               [&](const Doc& job) { return job["status"]["failed"].integer() == ending; });
  const std::string node =
      kubectl({"get", "pods", "-l", fmt::format("batch.kubernetes.io/job-completion-index={}", rank), "-o",
               "jsonpath={.items[0].spec.nodeName}"});
  const Ended ended = muster({"explain", "--backend", "kubernetes", "--job", "train", dumps, "-o", "json"});
  EXPECT_EQ(answer_in(ended), fmt::format("{} {}@{}", cause, rank, node)) << ended.output << ended.errors;
  if (ending == 4) return;
  install_chart();
  const Ended tested = muster({"explain", "--backend", "kubernetes", "--job", "train", dumps, "-o", "json",
                               "--test", "--category", "communication/cpu-all-reduce"});
  EXPECT_TRUE(tested.json()["suspects"].items().at(0)["cleared"].boolean()) << tested.output << tested.errors;
}

INSTANTIATE_TEST_SUITE_P(Faults, ExplainOnKubernetes, kPlantedFaults, fault_name);

}  // namespace
}  // namespace muster::test
