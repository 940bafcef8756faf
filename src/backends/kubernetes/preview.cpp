#include "backends/kubernetes/preview.h"

#include "backends/kubernetes/blueprint.h"

namespace muster::kubernetes {
namespace {

constexpr const char* kChosenLater = "(chosen at the launch)";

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
  const size_t count = launch.cohort->size();
  return agent_blueprint(site_, *launch.cohort, site_.name_for("agents"), count, kChosenLater, kChosenLater)
      .objects();
}

}  // namespace muster::kubernetes
