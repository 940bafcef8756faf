#include "operator/gate/views.h"

#include <set>

#include "base/error.h"
#include "base/logging/log.h"
#include "formats/doc/merge.h"
#include "model/scheduling/gate_contract.h"
#include "operator/crd/definition.h"
#include "operator/gate/live_cluster.h"
#include "operator/handoff/ledger.h"

namespace muster::gate {
namespace {

void trim_member(Doc& pod) {
  const Doc scheduled = kube::find_condition(pod, "PodScheduled");
  pod.set("status", only(pod["status"], {"phase"}));
  if (!scheduled.is_null()) kube::at(pod, {"status"}).set("conditions", Doc::array({scheduled}));
}

/// Every pod of the cluster is kept, so only what takes up room.
void trim_occupant(Doc& pod) {
  Doc spec = only(pod["spec"], {"nodeName", "hostNetwork", "overhead", "resources"});
  for (const char* list : {"containers", "initContainers"}) {
    Doc containers = Doc::array();
    for (const Doc& container : pod["spec"][list].items())
      containers.push(only(container, {"resources", "ports", "restartPolicy"}));
    spec.add(list, std::move(containers));
  }
  spec.add("affinity", only(pod["spec"]["affinity"], {"podAntiAffinity"}));
  pod = Doc::object({{"metadata", only(pod["metadata"], {"name", "namespace", "uid", "labels"})},
                     {"spec", std::move(spec)}});
}

/// A pod is sent to its node by this label.
void avoid_nodes_without_hostname(const std::vector<Doc>& nodes, placement::ClusterState& site) {
  std::map<std::string, int> bearers;
  for (const Doc& node : nodes) ++bearers[node["metadata"]["labels"][kHostnameLabel].text()];
  for (const Doc& node : nodes) {
    const std::string hostname = node["metadata"]["labels"][kHostnameLabel].text();
    if (hostname.empty() || bearers[hostname] > 1)
      site.avoid(kube::key_of(node).name, "without a hostname label of its own");
  }
}

/// By default a conviction leaves no mark on the Node.
void avoid_held_nodes(const kube::Informer& ledger, placement::ClusterState& site) {
  try {
    for (const std::string& node : handoff::held_nodes(handoff::known_holds(ledger)))
      site.avoid(node, placement::kConvictedWords);
  } catch (const InvalidInput& error) {
    log_warning(error.what());
  }
}

}  // namespace

Views::Views(kube::Manager& manager)
    : client_(manager.client()),
      members_(manager.informer(kube::kPods, {.labels = scheduling::kGangLabel}, trim_member)),
      occupants_(manager.informer(kube::kPods, {.fields = kube::kOccupantFields}, trim_occupant)),
      nodes_(manager.nodes()),
      topologies_(manager.informer(crd::kind_of("ClusterTopology"))),
      ledger_(handoff::ledger_informer(manager)) {}

void Views::subscribe(const std::function<void()>& member_changed,
                      const std::function<void()>& room_changed) {
  members_.subscribe([member_changed](const Doc&, const Doc&) { member_changed(); });
  for (kube::Informer* informer : {&occupants_, &nodes_, &topologies_, &ledger_})
    informer->subscribe([room_changed](const Doc&, const Doc&) { room_changed(); });
}

std::map<kube::Key, std::vector<Doc>> Views::members() const {
  std::map<kube::Key, std::vector<Doc>> members;
  members_.for_each([&](const Doc& pod) {
    members[{kube::key_of(pod).ns, kube::dns_label(pod["metadata"]["labels"][scheduling::kGangLabel].text())}]
        .push_back(pod);
  });
  return members;
}

std::vector<Doc> Views::members_now(const kube::Key& gang) const {
  std::vector<Doc> pods;
  client_.for_each(kube::kPods, {.ns = gang.ns, .labels = scheduling::kGangLabel}, [&](Doc pod) {
    if (kube::dns_label(pod["metadata"]["labels"][scheduling::kGangLabel].text()) == gang.name)
      pods.push_back(std::move(pod));
  });
  return pods;
}

placement::ClusterState Views::site(const std::vector<GangResource>& gangs) const {
  std::vector<Doc> nodes;
  nodes_.for_each([&](const Doc& node) { nodes.push_back(node); });
  placement::ClusterState site(cluster_of(nodes));
  avoid_nodes_without_hostname(nodes, site);
  avoid_held_nodes(ledger_, site);
  // The two informers of pods may disagree for a moment, so a pod counts once if either has it on a node.
  std::set<std::string> counted;
  for (const GangResource& gang : gangs) {
    for (const Doc& pod : gang.pods()) {
      const std::string node = gang.node_of(pod);
      if (!node.empty() && counted.insert(kube::uid_of(pod)).second) site.occupy(pod, node);
    }
  }
  occupants_.for_each([&](const Doc& pod) {
    if (!counted.contains(kube::uid_of(pod))) site.occupy(pod, pod["spec"]["nodeName"].text());
  });
  return site;
}

}  // namespace muster::gate
