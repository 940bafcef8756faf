// The backend by itself, with no engine above it.

#include "backends/kubernetes/kubernetes_backend.h"
#include "operator/runs/lab/runs_lab.h"

namespace muster::test {
namespace {

TEST_F(RunsInLab, TheBackendObservesItsOwnNodesAndNeedsNoCohortAfterALaunch) {
  install_crds();
  create("Certification", "owner", "categories: [{domain: a, variant: b}]");
  kubernetes::RunScope site = kubernetes::site_of(client().get(crd::kind_of("Certification"), {ns, "owner"}));
  site.compute_domains = false;
  kube::Informer nodes(client(), kube::kNodes);
  nodes.start();
  nodes.wait_until_synced(1min);
  kubernetes::Interventions interventions;
  const auto backend = kubernetes::make_kubernetes_backend(client(), site, nodes, {"n2"}, interventions, {});
  backend->watch_nodes();
  const std::vector<Event> events = backend->wait(Time());
  ASSERT_EQ(events.size(), 1U);
  EXPECT_EQ(std::get<NodeObserved>(events[0]).node, "n2");

  Cohort cohort;
  cohort.workload.image = kBusybox;
  Command command;
  command.launch = cohort.workload.launch = LaunchKind::kExec;
  command.words = {"true"};
  command.image = kBusybox;
  cohort.resources.requests["cpu"] = "7m";
  backend->start(
      {.job = "job", .nodes = {"n2"}, .command = std::make_shared<Command>(command), .cohort = &cohort});
  cohort = {};
  backend->wait(Time());
  await_object(kube::kBatchJobs, {ns, site.name_for("job")}, [](const Doc&) { return true; });
  EXPECT_THAT(kubectl({"get", "jobs.batch", "-o", "yaml"}), HasSubstr("cpu: 7m"));
}

}  // namespace
}  // namespace muster::test
