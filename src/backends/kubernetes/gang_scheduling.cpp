#include "backends/kubernetes/gang_scheduling.h"

#include "clients/kube/object.h"
#include "model/scheduling/gate_contract.h"
#include "model/scheduling/scheduler_keys.h"

namespace muster::kubernetes {

void join_gang(const RunScope& site, const Doc& option, Blueprint& blueprint) {
  using kube::at;
  if (option.is_null()) return;
  const std::string scheduler = option["schedulerName"].text();
  const std::string name = kube::key_of(blueprint.job).name;
  const int64_t size = blueprint.job["spec"]["completions"].integer();
  const auto given = [&](const char* key, const char* otherwise) {
    return option[key].text().empty() ? otherwise : option[key].text();
  };
  const auto pod = [&]() -> Doc& { return at(blueprint.job, {"spec", "template"}); };
  // Left alone, these schedulers make each pod of a batch Job a gang of its own.
  const auto add_group = [&](const char* api_version) -> Doc& {
    Doc& group =
        blueprint.attached.emplace_back(site.new_object({api_version, "PodGroup", "podgroups"}, name));
    return group.set("spec", Doc::object({{"minMember", size}}));
  };

  if (scheduler == "kueue") {
    at(blueprint.job, {"metadata", "labels", scheduling::kKueueQueueLabel}) = given("queue", "default");
    at(blueprint.job, {"spec", "suspend"}) = true;
    return;
  }
  if (scheduler == "muster") {
    at(pod(), {"spec", "schedulingGates"}).push(Doc::object({{"name", scheduling::kPlacementGate}}));
    at(pod(), {"metadata", "annotations", scheduling::kGangSizeAnnotation}) = std::to_string(size);
    // The gate must not see a member before it has its node.
    blueprint.pinned_labels[scheduling::kGangLabel] = name;
    return;
  }
  at(pod(), {"spec", "schedulerName"}) = scheduler;
  if (contains(scheduler, "volcano")) {
    add_group(scheduling::kVolcanoGroupVersion).set("queue", given("queue", scheduling::kVolcanoUsualQueue));
    at(pod(), {"metadata", "annotations", scheduling::kVolcanoGroupAnnotation}) = name;
  } else if (contains(scheduler, "coscheduling") || scheduler == "scheduler-plugins-scheduler") {
    add_group(scheduling::kCoschedulingGroupVersion);
    at(pod(), {"metadata", "labels", scheduling::kCoschedulingGroupLabel}) = name;
  } else {
    const std::string queue = given("queue", scheduling::kKaiUsualQueue);
    const std::string key = given("queueLabelKey", scheduling::kKaiQueueLabel);
    at(blueprint.job, {"metadata", "labels", key}) = queue;
    at(pod(), {"metadata", "labels", key}) = queue;
    if (!contains(scheduler, "kai")) return;
    add_group(scheduling::kKaiGroupVersion).set("queue", queue);
    at(pod(), {"metadata", "annotations", scheduling::kKaiGroupAnnotation}) = name;
    at(pod(), {"metadata", "annotations", scheduling::kKaiSkipGrouping}) = "true";
  }
}

}  // namespace muster::kubernetes
