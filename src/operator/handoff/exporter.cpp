#include "operator/handoff/exporter.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/hostlist.h"
#include "clients/kube/events.h"
#include "clients/kube/object.h"
#include "operator/handoff/node_lists.h"
#include "run/convictions/limit.h"
#include "run/history/convictions.h"

namespace muster::handoff {
namespace {

constexpr kube::MetricName kWithheld{"muster_convictions_withheld_total",
                                     "Convictions that the cap kept from going out"};

/// A category may be run more than once.
size_t workflow_of(const Conviction& conviction, const Run& run, const Verdict& verdict) {
  size_t index = 0;
  const auto shows = [&](size_t i) {
    return run.workflows[i].spec.category == conviction.category &&
           contains(verdict.workflows[i].standing.failed, conviction.name);
  };
  while (index + 1 < run.workflows.size() && !shows(index)) ++index;
  return index;
}

Holds charges_of(const Run& run, const Verdict& verdict, const Doc& certification) {
  Holds charges;
  const kube::Key key = kube::key_of(certification);
  for (Conviction& conviction : history::convictions_of(run, verdict)) {
    if (!conviction.is_of_node() || !conviction.is_real()) continue;
    conviction.ns = key.ns;
    // Whoever made the node look unhealthy is dealing with it already.
    const bool is_news = conviction.reason != Reason::kNodeUnhealthy;
    charges.push_back(
        {.node = conviction.name,
         .category = conviction.category,
         .reason = conviction.reason,
         .convictions = {conviction},
         .device = conviction.device,
         .message = conviction.message,
         .since = current_time(),
         .listings = {{key.ns, list_name("failed", certification, workflow_of(conviction, run, verdict)),
                       certification["apiVersion"].text(), key.name, kube::uid_of(certification)}},
         .marks = is_news,
         .announces = is_news});
  }
  return charges;
}

bool is_held(const Holds& holds, const std::string& node, const std::string& category) {
  return std::ranges::any_of(holds, [&](const Hold& hold) {
    return !hold.released && hold.node == node && hold.category == category;
  });
}

void refer_to(const Doc& list, const char* field, size_t category, Doc& certification) {
  Doc::Array statuses = certification["status"]["categoryStatuses"].items();
  statuses.at(category).set(field, Doc::object({{"kind", "ConfigMap"}, {"name", kube::key_of(list).name}}));
  kube::at(certification, {"status"}).set("categoryStatuses", Doc::array(std::move(statuses)));
}

void warn(const kube::Client& client, Doc& certification, const char* reason, const std::string& warning) {
  Doc& warnings = kube::at(certification, {"status", "warnings"});
  if (std::ranges::count(warnings.items(), Doc(warning)) == 0) warnings.push(warning);
  kube::record_event(client, certification, kube::Severity::kWarning, reason, warning);
}

}  // namespace

Exporter::Exporter(kube::Manager& manager, HandoffSettings settings)
    : manager_(manager), settings_(std::move(settings)), nodes_(manager.nodes()) {}

Holds Exporter::enter(const Holds& charges, const std::function<bool(const Conviction&)>& clears) const {
  Holds stored;
  int withheld = 0;
  change_ledger(manager_.client(), own_namespace(), [&](Holds& holds) {
    for (Hold& hold : holds) {
      hold.released = hold.released || std::ranges::all_of(hold.standing(), clears);
      if (!hold.released) std::erase_if(hold.convictions, clears);
    }
    withheld = 0;
    for (const Hold& charge : charges)
      withheld += admit(holds, charge, share_of(nodes_.size(), settings_.percent)) ? 0 : 1;
    stored = holds;
  });
  manager_.metrics().count(kWithheld, {}, withheld);
  return stored;
}

void Exporter::operator()(const Run& run, const Verdict& verdict, Doc& certification) const {
  if (!settings_.namespaces.empty() && !contains(settings_.namespaces, kube::key_of(certification).ns))
    return;
  const kube::Client& client = manager_.client();
  const Holds charges = run.status.halt ? Holds() : charges_of(run, verdict, certification);
  const history::Acquittals acquittals(run, verdict, nodes_.size());
  // Hand-off may be repeated long after the run, whose pass says nothing of a later fault.
  const Holds holds = enter(charges, [&](const Conviction& one) {
    return one.since <= run.status.ended.value_or(Time()) && acquittals.clears(one);
  });

  Strings withheld;
  Strings uncleared;
  std::map<std::string, Holds> listed;
  for (const Hold& charge : charges) {
    if (is_held(holds, charge.node, charge.category)) {
      Holds& list = listed[charge.listings[0].config_map];
      if (std::ranges::count(list, charge.node, &Hold::node) == 0) list.push_back(charge);
    } else if (!contains(withheld, charge.node)) {
      withheld.push_back(charge.node);
    }
  }
  for (size_t i = 0; i < run.workflows.size(); ++i) {
    if (const Holds& failed = listed[list_name("failed", certification, i)]; !failed.empty())
      refer_to(client.apply(kube::kConfigMaps, failed_nodes_list(certification, i, failed)), "failedNodesRef",
               i, certification);
    // The monitor lets a node go on any pass, even of a run that could not have shown its fault.
    Strings passed = verdict.workflows[i].standing.passed;
    std::erase_if(passed, [&](const std::string& node) {
      const bool stays = is_held(holds, node, run.workflows[i].spec.category);
      if (stays && std::ranges::count(charges, node, &Hold::node) == 0) uncleared.push_back(node);
      return stays;
    });
    if (!passed.empty())
      refer_to(client.apply(kube::kConfigMaps, succeeded_nodes_list(certification, i, passed)),
               "succeededNodesRef", i, certification);
  }
  if (!uncleared.empty()) {
    warn(client, certification, "StillConvicted",
         fmt::format("convicted earlier, and not released, since this was not the same test: {}; `muster "
                     "retest {}` runs that one",
                     compress_hostlist(uncleared).substr(0, 2000), uncleared[0]));
  }
  if (withheld.empty()) return;
  warn(client, certification, "ConvictionsWithheld",
       fmt::format(
           "convicted but not handed off, since at most {} ({}% of the cluster) may be held at once: {}",
           count_of(share_of(nodes_.size(), settings_.percent), "node"), settings_.percent,
           compress_hostlist(withheld).substr(0, 2000)));
}

}  // namespace muster::handoff
