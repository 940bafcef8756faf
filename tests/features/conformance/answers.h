#pragma once

#include <fmt/core.h>

#include <string>
#include <vector>

#include "base/units.h"
#include "formats/doc/parse.h"

// What schedulers write of a gang that waits, in the forms that their sources give.

namespace muster::test {

inline std::string replaced(std::string text, std::string_view word, std::string_view by) {
  for (size_t at = 0; (at = text.find(word, at)) != std::string::npos; at += by.size())
    text.replace(at, word.size(), by);
  return text;
}

struct SchedulerAnswer {
  std::string name;
  std::string scheduler;
  /// The group's status as YAML; for coscheduling, each pod's. {n} is the gang's size and {m} one less.
  std::string status;
  /// Part of why it earns nothing. Empty for a refusal that counts.
  std::string discount;
  bool subgroups = false;

  Doc status_for(const std::string& ns, const std::string& gang, int64_t size) const {
    std::string text = status;
    for (const auto& [word, value] : {std::pair("{n}", std::to_string(size)),
                                      {"{m}", std::to_string(size - 1)},
                                      {"{now}", format_time(current_time())},
                                      {"{group}", fmt::format("{}/{}", ns, gang)}}) {
      text = replaced(text, word, value);
    }
    return parse_yaml(text, name).at(0);
  }
};

inline std::string kai_says(const std::string& reason, const std::string& message,
                            const std::string& status = "True", const std::string& time = "{now}") {
  return fmt::format(R"(schedulingConditions:
- {{type: UnschedulableOnNodePool, nodePool: default, status: "{2}", reason: Unschedulable, transitionID: "1",
   lastTransitionTime: "{3}", message: "{0}: {1}", reasons: [{{reason: {0}, message: "{1}"}}]}})",
                     reason, message, status, time);
}

inline std::string condition_says(const std::string& type, const std::string& status,
                                  const std::string& reason, const std::string& message,
                                  const std::string& time = "{now}") {
  return fmt::format(
      R"(conditions: [{{type: {}, status: "{}", reason: {}, message: "{}", lastTransitionTime: "{}"}}])",
      type, status, reason, message, time);
}

inline std::string volcano_says(const std::string& message, const std::string& phase = "Inqueue") {
  return "phase: " + phase + "\n" + condition_says("Unschedulable", "True", "NotEnoughResources", message);
}

inline constexpr const char* kLastYear = "2024-03-01T10:00:00Z";

inline std::vector<SchedulerAnswer> kai_answers() {
  const std::string errors = "PodSchedulingErrors";
  const std::string kai_gang =
      "Resources were found for {m} pods while {n} are required for gang scheduling.";
  return {
      {"kai", "kai", kai_says(errors, kai_gang)},
      {"kai-subgroups", "kai",
       kai_says(errors,
                "Resources were found for 1 pods from all sub-groups while sub-group workers requires {m} "
                "pods for gang scheduling."),
       "", true},
      {"kai-one-subgroup", "kai",
       kai_says(errors,
                "Resources were found for {m} pods from all sub-groups while sub-group all requires {n} pods "
                "for gang scheduling.")},
      {"kai-other-size", "kai",
       kai_says(errors, "Resources were found for 1 pods while {n}0 are required for gang scheduling."),
       "another size"},
      {"kai-limit", "kai",
       kai_says("OverLimit", "default-queue quota has reached the allowable limit of CPU cores."), "quota"},
      {"kai-over-quota", "kai",
       kai_says("NonPreemptibleOverQuota", "Non-preemptible workload is over quota."), "quota's refusal"},
      {"kai-no-queue", "kai", kai_says("QueueDoesNotExist", "Queue 'default-queue' does not exist"),
       "queue is missing"},
      {"kai-stale", "kai", kai_says(errors, kai_gang, "True", kLastYear), "stale"},
      {"kai-withdrawn", "kai", kai_says(errors, kai_gang, "False"), "said nothing"},
      // What KAI says when it has made a group for each pod.
      {"kai-single-pod", "kai",
       kai_says(errors, "Resources were not found for pod {group}-0 due to: no nodes with enough resources"),
       "as a whole"},
  };
}

inline std::vector<SchedulerAnswer> other_answers() {
  const std::string unready =
      " tasks in gang unschedulable: pod group is not ready, {n} Pending, {n} minAvailable; Pending: ";
  const std::string flavors = "couldn't assign flavors to pod set main: ";
  const std::string topology = flavors + R"(topology \"racks\" allows to fit only {m} out of {n} pod(s))";
  const std::string full = "0/6 nodes are available: 6 Insufficient cpu. ";
  const std::string rejected = " gets rejected due to Pod p is unschedulable even after PostFilter";
  const auto pod_says = [](const std::string& message) {
    return condition_says("PodScheduled", "False", "Unschedulable", message);
  };
  const auto kueue_says = [](const std::string& reason, const std::string& message) {
    return condition_says("QuotaReserved", "False", reason, message);
  };
  return {
      {"volcano", "volcano", volcano_says("1/{n}" + unready + "1 Unschedulable, {m} Schedulable")},
      {"volcano-full-nodes", "volcano",
       volcano_says("{m}/{n}" + unready +
                    "1 Schedulable, {m} Unschedulable. Origin reason is p: 0/6 nodes are unavailable: 6 "
                    "Insufficient cpu.")},
      {"volcano-no-tasks", "volcano",
       volcano_says("1/0 tasks in gang unschedulable: pod group is not ready, 1 minAvailable"),
       "another size"},
      {"volcano-automatic-group", "volcano",
       volcano_says("1/{n} tasks in gang unschedulable: pod group is not ready, 1 minAvailable, {n} Pending; "
                    "Pending: {n} Unschedulable"),
       "another size"},
      {"volcano-not-enqueued", "volcano", volcano_says("{n}/{n}" + unready + "{n} Unschedulable", "Pending"),
       "queue"},
      {"volcano-share", "volcano", volcano_says("{m}/{n}" + unready + "1 Schedulable, {m} Unschedulable"),
       "quota"},

      {"kueue", "kueue", kueue_says("TopologyPlacementFailed", topology)},
      {"kueue-earlier-release", "kueue", kueue_says("Pending", topology)},
      {"kueue-no-room", "kueue",
       kueue_says("TopologyPlacementFailed",
                  flavors + R"(topology \"racks\" doesn't allow to fit any of {n} pod(s))")},
      {"kueue-quota", "kueue",
       kueue_says("ExceedsMaxQuota", flavors + "insufficient quota for cpu in flavor default"), "quota"},
      {"kueue-unused-quota", "kueue",
       kueue_says("Pending", flavors + "insufficient unused quota for cpu in flavor default, 2 more needed"),
       "quota"},
      {"kueue-no-queue", "kueue", kueue_says("Inadmissible", "ClusterQueue research doesn't exist"),
       "Inadmissible"},

      {"coscheduling", "coscheduling", pod_says(full + "PodGroup {group}" + rejected)},
      {"coscheduling-gap", "coscheduling", pod_says("0/6 nodes are available: resource gap: map[cpu:2]")},
      {"coscheduling-backoff", "coscheduling",
       pod_says("podGroup {group} failed recently. PodGroup {group}" + rejected), "did not try"},
      {"coscheduling-no-plugin", "coscheduling", pod_says(full), "as a whole"},
      {"coscheduling-other-group", "coscheduling", pod_says(full + "PodGroup {group}0" + rejected),
       "as a whole"},
      {"coscheduling-siblings", "coscheduling",
       pod_says("pre-filter pod p cannot find enough sibling pods. PodGroup {group}" + rejected),
       "did not try"},

      {"native", "native",
       condition_says("PodGroupInitiallyScheduled", "False", "Unschedulable", "pod group is unschedulable")},
      {"native-earlier-release", "native",
       condition_says("PodGroupScheduled", "False", "Unschedulable", "pod group is unschedulable")},
      {"native-error", "native",
       condition_says("PodGroupScheduled", "False", "SchedulerError", "profile not found"), "SchedulerError"},
      {"native-stale", "native",
       condition_says("PodGroupScheduled", "False", "Unschedulable", "no room", kLastYear), "stale"},
  };
}

inline const std::vector<SchedulerAnswer>& scheduler_answers() {
  static const std::vector<SchedulerAnswer> all = [] {
    std::vector<SchedulerAnswer> answers = kai_answers();
    for (SchedulerAnswer& answer : other_answers()) answers.push_back(std::move(answer));
    return answers;
  }();
  return all;
}

}  // namespace muster::test
