#include "operator/runs/other_work.h"

#include "backends/kubernetes/run_scope.h"
#include "clients/kube/object.h"
#include "model/scheduling/gate_contract.h"
#include "operator/crd/definition.h"

namespace muster::runs {
namespace {

bool asks_for_gpus(const Doc& spec) {
  for (const char* list : {"initContainers", "containers"}) {
    for (const Doc& container : spec[list].items()) {
      // A device's request always has a limit beside it.
      for (const auto& [name, amount] : container["resources"]["limits"].members()) {
        if ((name.starts_with(kGpuResource) || name.starts_with("nvidia.com/mig-")) && amount.text() != "0")
          return true;
      }
    }
  }
  return false;
}

}  // namespace

Occupant read_occupant(const Doc& pod) {
  const Doc& spec = pod["spec"];
  const Doc& labels = pod["metadata"]["labels"];
  const std::string owner = kube::controller_of(pod)["kind"].text();
  Occupant occupant{.node = spec["nodeName"].text(),
                    .run = labels[kubernetes::kRunLabel].text(),
                    .wants_gpus = asks_for_gpus(spec),
                    .system = owner == "DaemonSet" || owner == "Node" ||
                              kube::key_of(pod).ns == "kube-system" ||
                              spec["priorityClassName"].text().starts_with("system-") || crd::is_ours(pod)};
  // Which devices a claim brings is not in the pod. The system's are such as the IMEX daemons of a check
  // itself.
  if (!occupant.system && !spec["resourceClaims"].items().empty()) occupant.wants_gpus = true;
  if (!occupant.node.empty()) return occupant;
  occupant.node = pod["status"]["nominatedNodeName"].text();
  const Doc& scheduled = kube::find_condition(pod, "PodScheduled");
  if (scheduled["reason"].text() == "Unschedulable")
    occupant.unschedulable_since = kube::parse_time(scheduled["lastTransitionTime"].text());
  for (const Doc& gate : spec["schedulingGates"].items()) {
    if (gate["name"].text() == scheduling::kPlacementGate)
      occupant.unschedulable_since = kube::parse_time(pod["metadata"]["creationTimestamp"].text());
  }
  return occupant;
}

}  // namespace muster::runs
