#include "backend/kubernetes/preview.h"

#include <cassert>

#include "backend/kubernetes/blueprint.h"
#include "backend/kubernetes/kubernetes_backend.h"
#include "cluster/kubernetes_nodes.h"
#include "cluster/labels.h"

namespace muster::pods {
namespace {

constexpr const char* kChosenLater = "(chosen at the launch)";

class PreviewBackend final : public DescribingBackend {
 public:
  PreviewBackend(Site site, std::function<Cluster()> inventory)
      : DescribingBackend(std::move(site)), inventory_(std::move(inventory)) {}

  Cluster inventory() override { return inventory_(); }
  void start(const Launch& /*launch*/) override { assert(false && "only the operator runs pods"); }
  void stop(const std::string& /*job*/) override {}
  std::vector<Event> wait(Time /*until*/) override { return {}; }

 private:
  std::function<Cluster()> inventory_;
};

}  // namespace

std::vector<Invocation> DescribingBackend::describe(const Launch& launch) const {
  const Command& command = *launch.command;
  if (command.launch == LaunchKind::kProbe) {
    Invocation test{"each node, through its agent", command.words, command.env};
    test.words.insert(test.words.begin(), "muster-probe");
    return {std::move(test)};
  }
  const Doc container = workload_blueprint(site_, launch, kChosenLater)
                            .job["spec"]["template"]["spec"]["containers"]
                            .items()[0];
  Invocation pod{.where = "each node, in a pod"};
  for (const Doc& word : container["command"].items()) pod.words.push_back(word.text());
  for (const Doc& variable : container["env"].items()) {
    if (variable.has("value")) pod.env[variable["name"].text()] = variable["value"].text();
  }
  return {std::move(pod)};
}

std::vector<Doc> DescribingBackend::objects_of(const Launch& launch) const {
  if (launch.command->launch != LaunchKind::kProbe)
    return workload_blueprint(site_, launch, kChosenLater).objects();
  // A cohort's agents come with its first job.
  if (!shown_.insert(launch.cohort).second) return {};
  size_t count = 0;
  for (const Domain& domain : launch.cohort->domains) count += domain.nodes.size();
  return agent_blueprint(site_, *launch.cohort, site_.name_for("agents"), count, kChosenLater, kChosenLater)
      .objects();
}

std::unique_ptr<Backend> make_preview_backend(Site site, std::function<Cluster()> inventory) {
  return std::make_unique<PreviewBackend>(std::move(site), std::move(inventory));
}

Cluster read_cluster(const std::function<void(const std::function<void(const Doc&)>&)>& for_each) {
  std::vector<Node> nodes;
  for_each([&](const Doc& object) {
    interpret_labels(nodes.emplace_back(std::move(read_kubernetes_nodes({object}, "the cluster").at(0))));
  });
  return Cluster(std::move(nodes));
}

void check_cohort(const Site& site, const Cohort& cohort) {
  if (cohort.workload.launch == LaunchKind::kProbe) {
    agent_blueprint(site, cohort, "check", 1, "", "");
    return;
  }
  Strings nodes = cohort.domains[0].nodes;
  const bool alone =
      cohort.nodes_per_job == 1 || cohort.options["testScale"].text() == name_of(Scale::kIntraNode);
  nodes.resize(std::min<size_t>(nodes.size(), alone ? 1 : 2));
  const auto command = std::make_shared<Command>(make_command(cohort.workload, {}));
  workload_blueprint(site, {.job = "check", .nodes = nodes, .command = command, .cohort = &cohort}, "");
}

Strings doubts_about_cohort(const Site& site, const Cohort& cohort) {
  Strings doubts;
  if (cohort.options["enableMNNVL"].boolean() && !site.compute_domains)
    doubts.emplace_back(
        "the cluster has no ComputeDomains, so NVLink between nodes works only if the hosts run IMEX");
  if (!cohort.fabric.empty() && cohort.workload.device != Device::kCpu && !site.privileged) {
    doubts.emplace_back(
        "the pods lack IPC_LOCK in this unprivileged namespace, so RDMA works only if the runtime lifts the "
        "limit on "
        "locked memory");
  }
  return doubts;
}

}  // namespace muster::pods
