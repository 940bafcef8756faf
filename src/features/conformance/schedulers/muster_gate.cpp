#include <set>

#include "clients/kube/object.h"
#include "features/conformance/schedulers/scheduler.h"
#include "model/scheduling/gate_contract.h"

namespace muster::conformance {
namespace {

std::vector<Doc> gate_objects(const TestGang& gang) {
  Doc pod = member_template(gang);
  kube::at(pod, {"metadata", "labels", scheduling::kGangLabel}) = gang.name;
  kube::at(pod, {"metadata", "annotations", scheduling::kGangSizeAnnotation}) = std::to_string(gang.size);
  kube::at(pod, {"spec", "schedulingGates"}).push(Doc::object({{"name", scheduling::kPlacementGate}}));
  return members_from(gang, pod);
}

SchedulerReply read_gate(const TestGang& gang, const Sighting& seen) {
  const Doc& status = seen.group["status"];
  const Doc& condition = kube::find_condition(seen.group, scheduling::kRefusedCondition);
  if (condition.is_null()) return {};
  const std::string message = condition["message"].text();
  if (condition["status"].text() != "True" || condition["reason"].text() != scheduling::kDoesNotFitReason)
    return discounted("its reason is " + condition["reason"].text(), message);
  if (const std::string objection = objection_to(condition, gang, seen.group, status["needed"].integer());
      !objection.empty())
    return discounted(objection, message);
  std::set<std::string> weighed;
  std::set<std::string> present;
  for (const Doc& pod : status["pods"].items()) weighed.insert(pod["uid"].text());
  for (const Doc& pod : seen.pods) present.insert(kube::uid_of(pod));
  if (weighed != present || std::ssize(present) != gang.size)
    return discounted("its refusal is of other pods", message);
  return {.refused = true, .words = message, .placed = status["fit"].integer()};
}

}  // namespace

SchedulerAdapter muster_gate() {
  return {.name = "muster",
          .group_kind = scheduling::kGangKind,
          .group_versions = {"muster.dev/v1alpha1"},
          .brings_group = false,
          .objects = gate_objects,
          .read = read_gate};
}

}  // namespace muster::conformance
