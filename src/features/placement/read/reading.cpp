#include "features/placement/read/reading.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "features/placement/cluster_state.h"
#include "features/placement/read/controllers.h"
#include "features/placement/read/manifest_parts.h"
#include "features/placement/read/pod_identity.h"
#include "model/scheduling/gate_contract.h"

namespace muster::placement {
namespace {

GangSpec read_bare_pods(const std::vector<Doc>& objects, const ReadContext& reading) {
  std::vector<Doc> pods;
  std::vector<Doc> ended;
  std::set<std::string> gangs;
  std::set<std::string> names;
  for (const Doc& object : objects) {
    if (object["kind"].text() != "Pod") continue;
    if (has_ended(object)) {
      ended.push_back(object);
      continue;
    }
    const std::string name = object["metadata"]["name"].text();
    if (name.empty() || !names.insert(name).second)
      throw fault_at(reading, object, "each pod needs a name of its own");
    pods.push_back(object);
    gangs.insert(object["metadata"]["labels"][scheduling::kGangLabel].text());
  }
  if (gangs.size() > 1)
    throw InvalidInput("{}: the pods differ in the label {}", reading.source, scheduling::kGangLabel);
  if (reading.running != nullptr && !pods.empty()) {
    for (const Doc* running : live_pods(reading, namespace_for(pods[0], reading))) {
      const auto name_of_pod = [](const Doc& pod) { return pod["metadata"]["name"].text(); };
      if (names.contains(name_of_pod(*running)))
        *std::ranges::find(pods, name_of_pod(*running), name_of_pod) = *running;
    }
  }
  std::erase_if(ended, [&](const Doc& pod) {
    return !gangs.contains(pod["metadata"]["labels"][scheduling::kGangLabel].text());
  });
  if (const int64_t size = stated_gang_size(pods); size > 0 && std::ssize(pods) >= size) ended.clear();
  return read_pods(gangs.empty() || gangs.begin()->empty() ? "gang" : *gangs.begin(), std::move(pods),
                   reading, objects, std::move(ended));
}

/// One that has not opted in gets no constraints, but should not break up large domains either.
void lend_levels(GangSpec& workload, const ReadContext& reading) {
  if (workload.topology.levels.empty() && workload.constraints.empty() && reading.topologies.size() == 1)
    workload.topology.levels = reading.topologies[0].levels;
}

GangSpec read_controller(const Doc& object, const std::vector<Doc>& objects, const ReadContext& reading) {
  auto [present, absent] = pods_of_controller(object, reading);
  GangSpec workload =
      read_pods(object["metadata"]["name"].text(), std::move(present), reading, objects, std::move(absent));
  workload.kind = object["kind"].text();
  workload.ns = namespace_for(object, reading);
  return workload;
}

}  // namespace

const Doc* workload_object(const std::vector<Doc>& objects, const std::string& source) {
  const ReadContext reading{.source = source};
  const Doc* found = nullptr;
  std::set<std::string> kinds;
  for (const Doc& object : objects) {
    const std::string kind = object["kind"].text();
    kinds.insert(kind.empty() ? std::string(object.type_name()) + " without a kind" : kind);
    if (kind != "PodCliqueSet" && !contains(controller_kinds(), kind)) continue;
    if (found != nullptr) throw fault_at(reading, object, "a second workload; place one at a time");
    if (object["metadata"]["name"].text().empty())
      throw fault_at(reading, object, "the workload needs metadata.name");
    found = &object;
  }
  if (found != nullptr || kinds.contains("Pod")) return found;
  throw InvalidInput("{}: expected a PodCliqueSet, {} or Pods, but found {}", source,
                     join(controller_kinds(), ", "),
                     kinds.empty() ? "nothing" : join({kinds.begin(), kinds.end()}, ", "));
}

GangSpec read_workload(const std::vector<Doc>& objects, const ReadContext& reading) {
  const Doc* object = workload_object(objects, reading.source);
  GangSpec workload = object == nullptr ? read_bare_pods(objects, reading)
                      : (*object)["kind"].text() == "PodCliqueSet"
                          ? read_clique_set(*object, reading)
                          : read_controller(*object, objects, reading);
  if (workload.pods.empty() && reading.running == nullptr) {
    if (object != nullptr && (*object)["spec"]["replicas"].text() == "0")
      throw CouldNotTest("{}: the workload is scaled to 0 replicas, so there is nothing to place",
                         reading.source);
    throw InvalidInput("{}: the workload has no pods", reading.source);
  }
  lend_levels(workload, reading);
  return workload;
}

GangSpec whole_nodes(int64_t count, int64_t gpus, const ReadContext& reading) {
  check_pod_count(count);
  const Doc limits = Doc::object({{kGpuResource, gpus}});
  const Doc spec = Doc::object(
      {{"containers", Doc::array({Doc::object({{"resources", Doc::object({{"limits", limits}})}})})}});
  std::vector<Doc> pods;
  for (int64_t index = 0; index < count; ++index)
    pods.push_back(
        Doc::object({{"metadata", Doc::object({{"name", fmt::format("task-{}", index)}})}, {"spec", spec}}));
  GangSpec workload = read_pods("job", std::move(pods), reading);
  workload.kind = "Allocation";
  lend_levels(workload, reading);
  // No two tasks share a node, as no two pods share a port.
  for (PodNeeds& needs : workload.needs) needs.requests[fmt::format("{}of a task", kHostPortPrefix)] = 1;
  return workload;
}

}  // namespace muster::placement
