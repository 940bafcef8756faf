#include <re2/re2.h>

#include "clients/kube/object.h"
#include "features/conformance/schedulers/scheduler.h"
#include "model/scheduling/scheduler_keys.h"

namespace muster::conformance {
namespace {

/// A LocalQueue that leads from the check's namespace to the ClusterQueue, and a Job in it.
std::vector<Doc> kueue_objects(const TestGang& gang) {
  Doc queue = kube::new_object({gang.group_version, "LocalQueue"}, {gang.ns, gang.name});
  queue.add("spec", Doc::object({{"clusterQueue", gang.queue}}));
  Doc job = kube::new_object(kube::kBatchJobs, {gang.ns, gang.name});
  kube::at(job, {"metadata", "labels", scheduling::kKueueQueueLabel}) = gang.name;
  job.add("spec", Doc::object({{"suspend", true},
                               {"parallelism", gang.size},
                               {"completions", gang.size},
                               {"backoffLimit", 0},
                               {"template", member_template(gang)}}));
  return {std::move(queue), std::move(job)};
}

/// Kueue looks at nodes only for a flavor that has a topology. All its other refusals are about quota.
SchedulerReply read_kueue(const TestGang& gang, const Sighting& seen) {
  static const RE2 some(R"(allows to fit only (\d+) out of (\d+) pod)");
  static const RE2 none(R"(doesn't allow to fit any of (\d+) pod)");
  const Doc& condition = kube::find_condition(seen.group, "QuotaReserved");
  if (condition["status"].text() != "False") return {};
  const std::string reason = condition["reason"].text();
  const std::string message = condition["message"].text();
  int64_t size = 0;
  for (const Doc& set : seen.group["spec"]["podSets"].items()) size += set["count"].integer();
  if (const std::string objection = objection_to(condition, gang, seen.group, size); !objection.empty())
    return discounted(objection, message);
  int64_t placed = 0;
  int64_t required = 0;
  if (!RE2::PartialMatch(message, some, &placed, &required) && !RE2::PartialMatch(message, none, &required)) {
    return discounted(contains(message, "quota for")
                          ? "that is a quota's refusal, and no flavor with a topology was tried"
                          : "its reason is " + reason,
                      message);
  }
  // Releases before 0.19 have the one reason for everything.
  if (reason != "TopologyPlacementFailed" && reason != "Pending")
    return discounted("its reason is " + reason, message);
  if (required != gang.size) return discounted("it refuses a gang of another size", message);
  return {.refused = true, .words = message, .placed = placed};
}

}  // namespace

SchedulerAdapter kueue() {
  return {.name = "kueue",
          .group_kind = "Workload",
          .group_versions = {"kueue.x-k8s.io/v1beta2", "kueue.x-k8s.io/v1beta1"},
          .brings_group = false,
          .objects = kueue_objects,
          .read = read_kueue};
}

}  // namespace muster::conformance
