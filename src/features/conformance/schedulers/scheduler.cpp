#include "features/conformance/schedulers/scheduler.h"

#include <fmt/core.h>

#include "clients/kube/object.h"

namespace muster::conformance {
namespace {

SchedulerAdapter without_gangs() {
  return {.name = "default",
          .objects = [](const TestGang& gang) { return members_from(gang, member_template(gang)); },
          // "Unschedulable" on a pod says nothing of the others.
          .read = [](const TestGang& /*gang*/, const Sighting& /*seen*/) { return SchedulerReply(); }};
}

}  // namespace

const std::vector<SchedulerAdapter>& schedulers() {
  static const std::vector<SchedulerAdapter> all = {kai(),    volcano(),     kueue(),        coscheduling(),
                                                    native(), muster_gate(), without_gangs()};
  return all;
}

const SchedulerAdapter& find_scheduler(const std::string& name) {
  const std::string wanted = to_lower(name);
  Strings names;
  for (const SchedulerAdapter& scheduler : schedulers()) {
    const bool is_usual = scheduler.usual_name == wanted && wanted != "default-scheduler";
    const bool is_runai = scheduler.name == "kai" && wanted == "runai-scheduler";
    if (wanted == scheduler.name || wanted.starts_with(scheduler.name + "-") || is_usual || is_runai)
      return scheduler;
    names.push_back(scheduler.name);
  }
  throw InvalidInput("unknown scheduler '{}'; {}", name, suggest(name, names));
}

std::vector<Doc> group_and_members(const TestGang& gang, Doc spec, const Doc& pod_template) {
  Doc group = kube::new_object({gang.group_version, "PodGroup"}, {gang.ns, gang.name});
  group.add("spec", std::move(spec));
  std::vector<Doc> objects = members_from(gang, pod_template);
  objects.insert(objects.begin(), std::move(group));
  return objects;
}

bool is_stale(const Doc& condition, const Doc& object) {
  // The scheduler's clock stamps the one, and the API server's the other.
  constexpr Duration kSkew = std::chrono::seconds(10);
  const Doc& metadata = object["metadata"];
  const auto written = kube::parse_time(condition["lastTransitionTime"].text());
  const auto made = kube::parse_time(metadata["creationTimestamp"].text());
  const int64_t observed = condition["observedGeneration"].integer();
  return (written && made && *written + kSkew < *made) ||
         (observed > 0 && observed < metadata["generation"].integer());
}

SchedulerReply discounted(std::string_view why, const std::string& words) {
  return {.words = fmt::format("{}: {}", why, words)};
}

std::string objection_to(const Doc& condition, const TestGang& gang, const Doc& group, int64_t size) {
  if (is_stale(condition, group)) return "its condition is stale";
  return size == gang.size ? ""
                           : fmt::format("its group has {}, not {}", count_of(size, "member"), gang.size);
}

}  // namespace muster::conformance
