#include "operator/preflight/sentinel_notices.h"

#include <fmt/core.h>

#include <set>

#include "clients/kube/object.h"

namespace muster::preflight {
namespace {

constexpr const char* kSentCondition = "SentToNVSentinel";
/// A verdict says little of a node for longer, and switching this on must not send all of history.
constexpr Duration kVerdictFreshness = std::chrono::hours(1);

void send_verdict(const kube::Client& client, const kube::Kind& kind, const Doc& group_map,
                  const nvsentinel::Connector& connector) {
  const Doc& ended = group_map["status"]["completionTime"];
  const std::vector<nvsentinel::HealthEvent> events = health_events_of(group_map);
  if (events.empty() || kube::is_true(group_map, kSentCondition) ||
      kube::parse_time(ended.text()).value_or(Time()) + kVerdictFreshness < current_time())
    return;
  nvsentinel::send(connector, events, kube::uid_of(group_map) + "-" + ended.text());
  const auto note = [&](Doc& stored) {
    if (stored["status"]["completionTime"] == ended)
      kube::set_condition(stored, {kSentCondition, true, "Accepted", count_of(events.size(), "event")},
                          current_time());
  };
  client.modify(kind, kube::key_of(group_map), note, "status");
}

}  // namespace

std::vector<nvsentinel::HealthEvent> health_events_of(const Doc& group_map) {
  std::vector<nvsentinel::HealthEvent> events;
  std::set<std::string> told;
  const std::string source = kube::key_of(group_map).text();
  const auto add = [&](const Doc& entry, const char* what) {
    if (!entry.has("node") || !told.insert(entry["node"].text()).second) return;
    events.push_back({.node = entry["node"].text(),
                      .check = "MusterPreflight",
                      .message = fmt::format("the preflight of {} {} this node: {}", source, what,
                                             printable(entry["message"].text())),
                      .codes = {entry["reason"].text()},
                      .details = {{"groupMap", source}},
                      .skip_quarantine = true});
  };
  for (const Doc& finding : group_map["status"]["findings"].items()) {
    if (finding["convicted"].boolean()) add(finding, "suspects");
  }
  for (const Doc& untested : group_map["status"]["untested"].items()) add(untested, "could not test");
  return events;
}

void add_sentinel_notices(kube::Manager& manager, kube::Informer& group_maps,
                          const nvsentinel::Connector& connector) {
  const auto reconcile = [&manager, &group_maps, connector](const kube::Key& key) {
    if (const std::optional<Doc> group_map = group_maps.find(key))
      send_verdict(manager.client(), group_maps.kind(), *group_map, connector);
    return std::nullopt;
  };
  manager.controller("preflight-nvsentinel", reconcile).watch(group_maps);
}

}  // namespace muster::preflight
