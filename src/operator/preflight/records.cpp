#include "operator/preflight/records.h"

#include <algorithm>
#include <set>

#include "clients/kube/events.h"
#include "clients/kube/object.h"
#include "operator/crd/definition.h"
#include "operator/preflight/map_objects.h"

namespace muster::preflight {
namespace {

constexpr kube::MetricName kVerdicts{"muster_preflight_verdicts_total", "Gangs that preflight has judged"};
constexpr kube::MetricName kSuspicions{"muster_preflight_findings_total",
                                       "How often tenants' checks have singled a node out"};
constexpr size_t kAttemptsKept = 5;

void trim_group_map(Doc& object) {
  kube::at(object, {"metadata"}).erase("annotations");
  for (const char* part : {"members", "kinds"}) kube::at(object, {"spec"}).erase(part);
}

Strings nodes_of_attempt(const Doc& group_map, const std::vector<Doc>& pods) {
  Strings nodes;
  for (const Doc& member : group_map["spec"]["members"].items()) nodes.push_back(member["node"].text());
  for (const Doc& pod : pods) nodes.push_back(pod["spec"]["nodeName"].text());
  std::erase(nodes, "");
  return nodes;
}

/// Enough of the GroupMap's owner to record an event for it.
Doc workload_of(const Doc& group_map) {
  const Doc::Array& owners = group_map["metadata"]["ownerReferences"].items();
  if (owners.empty()) return {};
  Doc workload = kube::new_object({owners[0]["apiVersion"].text(), owners[0]["kind"].text()},
                                  {kube::key_of(group_map).ns, owners[0]["name"].text()});
  kube::at(workload, {"metadata"}).add("uid", owners[0]["uid"]);
  return workload;
}

}  // namespace

std::vector<kube::Key> gang_keys(const Doc& object) {
  constexpr size_t kLongestGang = 47;
  const std::string name = object["metadata"]["labels"][kMapLabel].text();
  if (kube::dns_label(name, kLongestGang) != name) return {};
  return {{kube::key_of(object).ns, name}};
}

std::string gang_index(const Doc& object) {
  const std::vector<kube::Key> keys = gang_keys(object);
  return keys.empty() ? "" : keys[0].text();
}

AttemptRecords::AttemptRecords(kube::Manager& manager, ObjectCache& objects)
    : manager_(manager),
      objects_(objects),
      kind_(crd::kind_of("GroupMap")),
      maps_(manager.informer(kind_, {}, trim_group_map)) {
  maps_.add_index("gang", gang_index);
}

void AttemptRecords::open(const kube::Key& gang, const GroupMap& map, const Doc& owner) {
  if (maps_.find(group_map_key(gang, map.attempt))) return;
  const std::optional<Doc> made = manager_.client().create_if_absent(kind_, group_map_for(gang, map, owner));
  if (made && !map.roster.order_unknown.empty())
    kube::record_event(manager_.client(), workload_of(*made), kube::Severity::kWarning, "RankOrderUnknown",
                       map.roster.order_unknown + "; only groups that do not depend on the order are tested");
}

void AttemptRecords::record(const kube::Key& gang, const std::vector<Doc>& pods, const std::string& current) {
  std::set<kube::Key> in_use = {group_map_key(gang, current)};
  for (const auto& [attempt, verdict] : verdicts_of(pods, current)) {
    in_use.insert(group_map_key(gang, attempt));
    const std::optional<Doc> known = maps_.find(group_map_key(gang, attempt));
    if (!known || supersedes(verdict.run, (*known)["status"])) record_verdict(gang, attempt, verdict, pods);
  }
  std::vector<Doc> all = maps_.find_by("gang", gang.text());
  std::ranges::sort(all, std::greater(),
                    [](const Doc& each) { return each["metadata"]["creationTimestamp"].text(); });
  for (size_t age = kAttemptsKept; age < all.size(); ++age) {
    if (!in_use.contains(kube::key_of(all[age]))) manager_.client().remove(kind_, kube::key_of(all[age]));
  }
}

void AttemptRecords::record_verdict(const kube::Key& gang, const std::string& attempt,
                                    const AttemptVerdict& verdict, const std::vector<Doc>& pods) {
  const kube::Client& client = manager_.client();
  const kube::Key key = group_map_key(gang, attempt);
  if (!maps_.find(key)) {
    // The pod's owner may be gone, and the garbage collector would then undo this over and over.
    if (kube::is_deleting(*verdict.pod)) return;
    const Doc owner = owner_of_gang(*verdict.pod, membership_of(*verdict.pod, objects_.in(gang.ns)));
    client.create_if_absent(kind_, group_map_for(gang,
                                                 {.gang = gang.text(),
                                                  .attempt = attempt,
                                                  .obstacle = "no whole map of this attempt is on record"},
                                                 owner));
  }
  bool written = false;
  const std::optional<Doc> stored = client.modify(
      kind_, key,
      [&](Doc& object) {
        written = supersedes(verdict.run, object["status"]);
        if (written) object.set("status", status_of(verdict.run, nodes_of_attempt(object, pods)));
      },
      "status");
  if (stored && written) announce(*stored);
}

void AttemptRecords::announce(const Doc& group_map) {
  const Doc& status = group_map["status"];
  const std::string phase = status["phase"].text();
  const std::string ns = kube::key_of(group_map).ns;
  manager_.metrics().count(kVerdicts, {{"namespace", ns}, {"phase", phase}});
  for (const Doc& finding : status["findings"].items()) {
    if (finding.has("node") && finding["convicted"].boolean())
      manager_.metrics().count(kSuspicions, {{"namespace", ns}, {"node", finding["node"].text()}});
  }
  const auto severity = phase == "Passed" ? kube::Severity::kNormal : kube::Severity::kWarning;
  for (const Doc& subject : {group_map, workload_of(group_map)}) {
    if (!subject.is_null())
      kube::record_event(manager_.client(), subject, severity, "Preflight" + phase, status["summary"].text());
  }
}

}  // namespace muster::preflight
