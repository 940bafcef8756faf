#include <re2/re2.h>

#include <algorithm>

#include "clients/kube/object.h"
#include "features/conformance/schedulers/scheduler.h"
#include "model/scheduling/scheduler_keys.h"

namespace muster::conformance {
namespace {

std::vector<Doc> volcano_objects(const TestGang& gang) {
  Doc pod = member_template(gang);
  // Without it, Volcano makes a group with a minMember of 1.
  kube::at(pod, {"metadata", "annotations", scheduling::kVolcanoGroupAnnotation}) = gang.name;
  // With minResources it would turn the gang away at the queue, and never try the nodes.
  return group_and_members(
      gang,
      Doc::object(
          {{"minMember", gang.size}, {"queue", gang.queue}, {"priorityClassName", gang.priority_class}}),
      pod);
}

bool tells_of_full_nodes(const std::string& message) {
  static const RE2 shortage("nodes are unavailable: .*(Insufficient (cpu|memory)|resource fit failed)");
  return RE2::PartialMatch(message, shortage);
}

/// Volcano writes the same type and reason for any gang that is not ready, so only the counts tell.
SchedulerReply read_volcano_message(const TestGang& gang, const Sighting& seen, const std::string& message) {
  static const RE2 tasks(R"(^(\d+)/(\d+) tasks in gang unschedulable: .*?\b(\d+) minAvailable)");
  static const RE2 schedulable(R"(Pending: [^.]*?\b(\d+) Schedulable)");
  static const RE2 quota("quota|overused|not enqueued");
  int64_t unready = 0;
  int64_t total = 0;
  int64_t required = 0;
  int64_t placed = 0;
  if (!RE2::PartialMatch(message, tasks, &unready, &total, &required) || unready == 0)
    return discounted("it does not refuse the gang as a whole", message);
  if (total != gang.size || required != gang.size)
    return discounted("it counts a gang of another size", message);
  if (RE2::PartialMatch(message, quota) || seen.group["status"]["phase"].text() == "Pending")
    return discounted("the queue turned it away before any node was tried", message);
  RE2::PartialMatch(message, schedulable, &placed);
  // A queue that is at its share also stops part of the way, but with room left and no word of the nodes.
  const bool nodes_are_full = (placed > 0 && placed >= gang.fit) || tells_of_full_nodes(message) ||
                              std::ranges::any_of(seen.pods, [](const Doc& pod) {
                                return tells_of_full_nodes(describe_member(pod).note);
                              });
  if (!nodes_are_full)
    return discounted("it does not say that the nodes were full, so it may be the queue's quota", message);
  return {.refused = true, .words = message, .placed = placed};
}

SchedulerReply read_volcano(const TestGang& gang, const Sighting& seen) {
  const Doc& condition = kube::find_condition(seen.group, "Unschedulable");
  if (condition["status"].text() != "True") return {};
  const std::string message = condition["message"].text();
  const std::string objection =
      objection_to(condition, gang, seen.group, seen.group["spec"]["minMember"].integer());
  if (!objection.empty()) return discounted(objection, message);
  // Volcano adds Scheduled, and leaves Unschedulable standing.
  if (kube::is_true(seen.group, "Scheduled"))
    return discounted("it has also called the gang scheduled", message);
  if (condition["reason"].text() != "NotEnoughResources")
    return discounted("its reason is " + condition["reason"].text(), message);
  return read_volcano_message(gang, seen, message);
}

}  // namespace

SchedulerAdapter volcano() {
  return {.name = "volcano",
          .usual_name = "volcano",
          .usual_queue = scheduling::kVolcanoUsualQueue,
          .group_kind = "PodGroup",
          .group_versions = {scheduling::kVolcanoGroupVersion},
          .objects = volcano_objects,
          .read = read_volcano};
}

}  // namespace muster::conformance
