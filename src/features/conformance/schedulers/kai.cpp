#include <re2/re2.h>

#include "clients/kube/object.h"
#include "features/conformance/schedulers/scheduler.h"
#include "model/scheduling/scheduler_keys.h"

namespace muster::conformance {
namespace {

constexpr const char* kLeader = "leader";
constexpr const char* kWorkers = "workers";

std::vector<Doc> kai_objects(const TestGang& gang) {
  // KAI takes no notice of preemptionPolicy. The delay keeps it from evicting for this gang's sake.
  Doc spec = Doc::object({{"minMember", gang.size},
                          {"queue", gang.queue},
                          {"priorityClassName", gang.priority_class},
                          {"preemptionDelay", "24h"}});
  if (gang.subgroups) {
    spec.add("subGroups", Doc::array({Doc::object({{"name", kLeader}, {"minMember", 1}}),
                                      Doc::object({{"name", kWorkers}, {"minMember", gang.size - 1}})}));
  }
  Doc pod = member_template(gang);
  // Only a pod with this annotation and no owner is left in its group. Any other gets a group to itself.
  kube::at(pod, {"metadata", "annotations", scheduling::kKaiGroupAnnotation}) = gang.name;
  kube::at(pod, {"metadata", "labels",
                 gang.queue_label.empty() ? scheduling::kKaiQueueLabel : gang.queue_label}) = gang.queue;
  std::vector<Doc> objects = group_and_members(gang, std::move(spec), pod);
  for (size_t i = 1; gang.subgroups && i < objects.size(); ++i)
    kube::at(objects[i], {"metadata", "labels", scheduling::kKaiSubgroupLabel}) = i == 1 ? kLeader : kWorkers;
  return objects;
}

SchedulerReply read_kai_message(const TestGang& gang, const std::string& message) {
  static const RE2 whole(
      R"(Resources were found for (\d+) pods while (\d+) are required for gang scheduling)");
  static const RE2 part(R"(Resources were found for (\d+) pods from all sub-groups while sub-group (\S+) )"
                        R"(requires (\d+) pods for gang scheduling)");
  int64_t found = 0;
  int64_t required = 0;
  std::string subgroup;
  if (!RE2::PartialMatch(message, whole, &found, &required) &&
      !RE2::PartialMatch(message, part, &found, &subgroup, &required))
    return discounted("it does not refuse the gang as a whole", message);
  const bool of_a_part = gang.subgroups && !subgroup.empty();
  const int64_t ours = !of_a_part             ? gang.size
                       : subgroup == kLeader  ? 1
                       : subgroup == kWorkers ? gang.size - 1
                                              : -1;
  if (required != ours) return discounted("it refuses a gang of another size", message);
  // Despite its wording, the count is of that subgroup alone.
  return {.refused = true, .words = message, .placed = of_a_part ? std::nullopt : std::optional(found)};
}

SchedulerReply read_kai_condition(const TestGang& gang, const Doc& condition) {
  SchedulerReply answer;
  for (const Doc& entry : condition["reasons"].items()) {
    const std::string reason = entry["reason"].text();
    const std::string message = entry["message"].text();
    if (reason == "QueueDoesNotExist") return {.words = "the queue is missing: " + message, .hopeless = true};
    // With a quota in the way, KAI never came to look at the nodes.
    if (reason == "OverLimit" || reason == "NonPreemptibleOverQuota")
      return discounted("that is a quota's refusal (" + reason + ")", message);
    if (!answer.refused) answer = read_kai_message(gang, message);
  }
  // Earlier releases have this message alone.
  return answer.refused || !condition.has("message") ? answer
                                                     : read_kai_message(gang, condition["message"].text());
}

SchedulerReply read_kai(const TestGang& gang, const Sighting& seen) {
  SchedulerReply answer;
  // There is one for each node pool that has tried.
  for (const Doc& condition : seen.group["status"]["schedulingConditions"].items()) {
    if (condition["type"].text() != "UnschedulableOnNodePool" || condition["status"].text() != "True")
      continue;
    answer = read_kai_condition(gang, condition);
    const std::string objection =
        objection_to(condition, gang, seen.group, seen.group["spec"]["minMember"].integer());
    if (!objection.empty()) answer = discounted(objection, answer.words);
    if (answer.refused) break;
  }
  return answer;
}

std::string kai_caveat(const Doc& group) {
  if (group["spec"].has("preemptionDelay")) return "";
  return "this release of KAI drops preemptionDelay, so it may reclaim resources from other queues for the "
         "check's gangs";
}

}  // namespace

SchedulerAdapter kai() {
  return {.name = "kai",
          .usual_name = "kai-scheduler",
          .usual_queue = scheduling::kKaiUsualQueue,
          .group_kind = "PodGroup",
          .group_versions = {scheduling::kKaiGroupVersion},
          .objects = kai_objects,
          .read = read_kai,
          .caveat = kai_caveat};
}

}  // namespace muster::conformance
