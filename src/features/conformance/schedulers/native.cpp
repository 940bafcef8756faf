#include "clients/kube/object.h"
#include "features/conformance/schedulers/scheduler.h"

namespace muster::conformance {
namespace {

std::vector<Doc> native_objects(const TestGang& gang) {
  Doc pod = member_template(gang);
  kube::at(pod, {"spec", "schedulingGroup", "podGroupName"}) = gang.name;
  // kube-scheduler turns a group away whose priority is not that of its pods.
  Doc spec = Doc::object({{"priorityClassName", gang.priority_class}});
  kube::at(spec, {"schedulingPolicy", "gang", "minCount"}) = gang.size;
  return group_and_members(gang, std::move(spec), pod);
}

SchedulerReply read_native(const TestGang& gang, const Sighting& seen) {
  // The condition was renamed in Kubernetes 1.37.
  const Doc& renamed = kube::find_condition(seen.group, "PodGroupInitiallyScheduled");
  const Doc& condition = renamed.is_null() ? kube::find_condition(seen.group, "PodGroupScheduled") : renamed;
  if (condition["status"].text() != "False") return {};
  const std::string message = condition["message"].text();
  const int64_t size = seen.group["spec"]["schedulingPolicy"]["gang"]["minCount"].integer();
  if (const std::string objection = objection_to(condition, gang, seen.group, size); !objection.empty())
    return discounted(objection, message);
  if (condition["reason"].text() != "Unschedulable")
    return discounted("its reason is " + condition["reason"].text(), message);
  return {.refused = true, .words = "Unschedulable: " + message};
}

}  // namespace

SchedulerAdapter native() {
  return {.name = "native",
          .group_kind = "PodGroup",
          .group_versions = {"scheduling.k8s.io/v1", "scheduling.k8s.io/v1beta1",
                             "scheduling.k8s.io/v1alpha3", "scheduling.k8s.io/v1alpha2"},
          .objects = native_objects,
          .read = read_native};
}

}  // namespace muster::conformance
