#include "features/conformance/survey.h"

#include <fmt/core.h>

#include <map>
#include <set>

#include "clients/kube/access.h"
#include "clients/kube/object.h"
#include "features/conformance/sandbox.h"
#include "features/placement/cluster_state.h"
#include "model/cluster/kubernetes_nodes.h"

namespace muster::conformance {
namespace {

std::optional<kube::Kind> served_group(const kube::Client& client, const SchedulerAdapter& scheduler) {
  for (const std::string& version : scheduler.group_versions) {
    if (auto kind = client.discover(version, scheduler.group_kind)) return kind;
  }
  return {};
}

kube::Kind cluster_queues(const std::string& version) {
  return {version, "ClusterQueue", "clusterqueues", false};
}

placement::ClusterState read_site(const kube::Client& client, const std::string& own_namespace) {
  placement::ClusterState site(
      read_cluster([&](const auto& visit) { client.for_each(kube::kNodes, {}, visit); }));
  const std::string residents = std::string(kube::kOccupantFields) + ",metadata.namespace!=";
  client.for_each(kube::kPods, {.fields = residents + own_namespace},
                  [&](const Doc& pod) { site.occupy(pod, pod["spec"]["nodeName"].text()); });
  return site;
}

}  // namespace

ServedScheduler choose_scheduler(const kube::Client& client, const std::string& name, Recorder& recorder) {
  if (!name.empty()) {
    const SchedulerAdapter& named = find_scheduler(name);
    recorder.record().scheduler = named.name;
    auto group = served_group(client, named);
    if (group || named.group_kind.empty()) return {&named, std::move(group)};
    throw CouldNotTest("{} is not installed: the cluster serves no {} in {}", named.name, named.group_kind,
                       join(named.group_versions, " or "));
  }
  ServedScheduler chosen;
  for (const SchedulerAdapter& scheduler : schedulers()) {
    auto group = served_group(client, scheduler);
    if (group && chosen.adapter == nullptr) {
      chosen = {&scheduler, std::move(group)};
    } else if (group) {
      recorder.warn(fmt::format("{} is installed too, and is checked only if it is named", scheduler.name));
    }
  }
  if (chosen.adapter == nullptr) {
    recorder.warn("no gang scheduler was found, so the default scheduler is checked");
    chosen.adapter = &schedulers().back();
  }
  recorder.record().scheduler = chosen.adapter->name;
  return chosen;
}

std::string choose_cluster_queue(const kube::Client& client, const std::string& version,
                                 const std::string& home, const std::string& queue) {
  Strings names;
  for (const Doc& found : client.list(cluster_queues(version))) names.push_back(kube::key_of(found).name);
  if (names.empty()) throw CouldNotTest("Kueue has no ClusterQueue");
  if (queue.empty() && names.size() == 1) return names[0];
  if (queue.empty())
    throw CouldNotTest("name one of Kueue's ClusterQueues as the queue: " + join(names, ", "));
  if (contains(names, queue)) return queue;
  if (const auto local = client.find({version, "LocalQueue", "localqueues"}, {home, queue}))
    return (*local)["spec"]["clusterQueue"].text();
  throw CouldNotTest("the queue is missing: Kueue has no ClusterQueue '{}'; {}", queue,
                     suggest(queue, names));
}

void require_permissions(const kube::Client& client, const ServedScheduler& scheduler, const TestGang& gang,
                         const std::string& home) {
  std::set<std::string> asked;
  Strings missing;
  const auto need = [&](const Strings& verbs, const kube::Kind& kind, const std::string& ns) {
    Strings denied;
    for (const std::string& verb : verbs) {
      if (asked.insert(verb + " " + kind.plural).second && !is_allowed(client, verb, kind, {ns, ""}))
        denied.push_back(verb);
    }
    if (!denied.empty()) missing.push_back(fmt::format("{} {}", join(denied, ", "), kind.plural));
  };
  need({"list"}, kube::kNodes, "");
  need({"create", "get", "delete"}, kube::kNamespaces, "");
  need({"create", "delete"}, kPriorityClasses, "");
  need({"list"}, kube::kPods, "");
  need({"watch", "deletecollection"}, kube::kPods, gang.ns);
  if (scheduler.group) need({"list", "watch"}, *scheduler.group, gang.ns);
  if (!gang.pull_secrets.empty()) need({"create"}, kube::kSecrets, gang.ns);
  for (const std::string& secret : gang.pull_secrets) {
    if (!is_allowed(client, "get", kube::kSecrets, {home, secret}))
      missing.push_back(fmt::format("get the secret {}/{}", home, secret));
  }
  if (scheduler.adapter->name == "kueue") need({"list"}, cluster_queues(gang.group_version), "");
  for (const Doc& object : scheduler.adapter->objects(gang)) {
    const kube::Kind kind = kube::kind_of(object);
    need(kind.name == "Pod" ? Strings{"create"} : Strings{"create", "delete"}, kind, gang.ns);
  }
  if (!missing.empty()) throw CouldNotTest("these permissions are missing: " + join(missing, "; "));
}

Vacancies find_vacancies(const kube::Client& client, const Target& target, const TestGang& gang) {
  const placement::ClusterState site = read_site(client, gang.ns);
  const std::vector<const Node*> targeted = select_nodes(site.cluster(), target);
  if (targeted.empty()) throw CouldNotTest(explain_empty_target(site.cluster(), target));
  const placement::PodNeeds needs = placement::read_pod_needs(member_template(gang)["spec"]);
  Vacancies found{.narrowed = targeted.size() < site.nodes().size()};
  std::map<std::string, size_t> obstacles;
  for (const Node* node : targeted) {
    const placement::Vacancy& vacancy = site.vacancies().at(site.index_of(node->name));
    placement::Amounts all = vacancy.allocatable;
    NodeRoom room{node->name, {all["cpu"], all["memory"]}};
    std::string obstacle = vacancy.unusable.empty() ? needs.objection_to(*node) : vacancy.unusable;
    if (obstacle.empty() && members_in(room.allocatable, kSmallMember) == 0)
      obstacle = "with too little CPU or memory";
    if (!obstacle.empty()) {
      ++obstacles[obstacle];
      continue;
    }
    if (vacancy.spare("pods") > 0) room.free = {vacancy.spare("cpu"), vacancy.spare("memory")};
    found.nodes.push_back(std::move(room));
  }
  if (!found.nodes.empty()) return found;
  Strings causes;
  for (const auto& [obstacle, count] : obstacles) causes.push_back(count_of(count, "node") + " " + obstacle);
  throw CouldNotTest("no node is schedulable: " + join(causes, ", "));
}

}  // namespace muster::conformance
