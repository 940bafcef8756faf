#include <re2/re2.h>

#include "clients/kube/object.h"
#include "features/conformance/schedulers/scheduler.h"
#include "model/scheduling/scheduler_keys.h"

namespace muster::conformance {
namespace {

std::vector<Doc> coscheduling_objects(const TestGang& gang) {
  Doc pod = member_template(gang);
  kube::at(pod, {"metadata", "labels", scheduling::kCoschedulingGroupLabel}) = gang.name;
  // The usual wait of a minute would outlast the window, and hide what happens at its end. With minResources
  // a sum would decide, and no member would be tried.
  return group_and_members(gang, Doc::object({{"minMember", gang.size}, {"scheduleTimeoutSeconds", 10}}),
                           pod);
}

/// Its PodGroup has no conditions: the pods' conditions hold its state.
SchedulerReply read_coscheduling(const TestGang& gang, const Sighting& seen) {
  static const RE2 rejected(
      R"(PodGroup (\S+) gets rejected due to Pod \S+ is unschedulable even after PostFilter)");
  // PostFilter adds its words to those of a PreFilter that kept the pod from the nodes.
  static const RE2 untried("cannot find enough sibling pods|failed recently|due to gated pods");
  SchedulerReply answer;
  for (const Doc& pod : seen.pods) {
    const Doc& condition = kube::find_condition(pod, "PodScheduled");
    if (condition["status"].text() != "False" || condition["reason"].text() != "Unschedulable") continue;
    const std::string message = condition["message"].text();
    std::string objection = objection_to(condition, gang, pod, seen.group["spec"]["minMember"].integer());
    std::string group;
    const bool names_ours = RE2::PartialMatch(message, rejected, &group) &&
                            (group == gang.ns + "/" + gang.name || group == gang.name);
    if (RE2::PartialMatch(message, untried)) {
      objection = "it did not try the nodes";
    } else if (!names_ours && !contains(message, "resource gap:")) {
      objection = "it does not refuse this gang as a whole";
    }
    if (objection.empty()) return {.refused = true, .words = message};
    answer = discounted(objection, message);
  }
  return answer;
}

}  // namespace

SchedulerAdapter coscheduling() {
  return {.name = "coscheduling",
          .usual_name = "scheduler-plugins-scheduler",
          .group_kind = "PodGroup",
          .group_versions = {scheduling::kCoschedulingGroupVersion},
          .refusal_flickers = true,
          .objects = coscheduling_objects,
          .read = read_coscheduling};
}

}  // namespace muster::conformance
