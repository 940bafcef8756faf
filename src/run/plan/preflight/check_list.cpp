#include "run/plan/preflight/check_list.h"

#include <fmt/core.h>

#include <set>

namespace muster::preflight {

CheckList::CheckList(const WorkflowSpec& spec, const Cluster& nodes)
    : workflow(spec),
      cluster(nodes),
      settings(spec, spec.cohorts[kLinkCohort]),
      layout(nodes_of(spec.cohorts[kLinkCohort]), nodes, settings) {
  for (const Check& check : spec.checks) add(check);
  add_references();
  add_neighbours();
}

int CheckList::traffic_of(size_t cohort, const Strings& nodes) const {
  std::set<std::string> models;
  std::set<std::string_view> hosts;
  for (const std::string& name : nodes) {
    const Node& node = *cluster.find(name);
    const std::string* host = node.label(kHostnameLabel);
    models.insert(node.gpu_model);
    hosts.insert(host != nullptr ? *host : name);
  }
  // Pods that share a host may reach each other far faster than the network allows.
  const std::string key =
      fmt::format("{} {} {}", cohort, nodes.size() - hosts.size(), join({models.begin(), models.end()}, " "));
  return traffic_numbers_.try_emplace(key, traffic_numbers_.size()).first->second;
}

bool CheckList::on_nvlink(const Strings& nodes) const {
  const auto clique_of = [&](const std::string& node) { return layout.clique_of[layout.numbers.at(node)]; };
  return clique_of(nodes[0]) >= 0 && std::ranges::all_of(nodes, [&](const std::string& node) {
           return clique_of(node) == clique_of(nodes[0]);
         });
}

const Check* CheckList::check_of(size_t cohort, const Strings& nodes) const {
  Strings sorted = nodes;
  std::ranges::sort(sorted);
  const auto found = places_.find({cohort, sorted});
  return found == places_.end() ? nullptr : &checks[found->second];
}

bool CheckList::is_node_check(const Trial& trial) const {
  const Check* check = check_of(trial);
  return check != nullptr && check->role == CheckRole::kNode;
}

void CheckList::add(Check check) {
  Strings sorted = check.nodes;
  std::ranges::sort(sorted);
  const auto [place, is_new] = places_.try_emplace({check.cohort, std::move(sorted)}, checks.size());
  if (is_new) return checks.push_back(std::move(check));
  Check& known = checks[place->second];
  known.role = std::min(known.role, check.role);
  known.groups.insert(known.groups.end(), check.groups.begin(), check.groups.end());
}

/// The commonest layout has just one set of nodes that all its dp groups span. Its neighbours, whose links it
/// uses anyway, are then compared in pairs.
void CheckList::add_references() {
  constexpr size_t kEnoughPeers = 3;
  std::map<std::tuple<int, size_t, bool>, std::vector<Check>> classes;
  for (const Check& check : checks) {
    if (check.role != CheckRole::kGroup || check.nodes.size() < 2) continue;
    auto& peers =
        classes[{traffic_of(check.cohort, check.nodes), check.nodes.size(), on_nvlink(check.nodes)}];
    if (peers.size() < kEnoughPeers) peers.push_back(check);
  }
  for (const auto& [key, peers] : classes) {
    if (peers.size() == kEnoughPeers) continue;
    std::set<std::string> nodes;
    for (const Check& check : peers) nodes.insert(check.nodes.begin(), check.nodes.end());
    const bool are_pairs = peers[0].nodes.size() == 2;
    // Two pairs that share a node are no reference for that node, and a lone pair is none at all.
    if (are_pairs && (nodes.size() == 4 || layout.size() == 2)) continue;
    for (const Check& check : peers) {
      for (Strings& pair : ring_pairs(check.nodes))
        add({CheckRole::kLink, kLinkCohort, std::move(pair), check.groups});
    }
    for (auto other = layout.names.begin(); nodes.size() < 3; ++other) nodes.insert(*other);
    if (!are_pairs) continue;
    for (Strings& pair : ring_pairs({nodes.begin(), nodes.end()}))
      add({CheckRole::kControl, kLinkCohort, std::move(pair)});
  }
}

/// Each of a few large groups may hold a fault, and then they are all alike. So one round pairs their nodes.
void CheckList::add_neighbours() {
  constexpr size_t kLargeGroup = 4;
  std::vector<Check> largest;
  for (const Check& check : checks) {
    if (check.role == CheckRole::kLink) return;
    if (check.role != CheckRole::kGroup || check.nodes.size() < kLargeGroup) continue;
    if (!largest.empty() && check.nodes.size() > largest[0].nodes.size()) largest.clear();
    if (largest.empty() ||
        (check.cohort == largest[0].cohort && check.nodes.size() == largest[0].nodes.size()))
      largest.push_back(check);
  }
  for (const Check& check : largest) {
    std::vector<Strings> pairs = ring_pairs(check.nodes);
    for (size_t i = 0; i < pairs.size(); i += 2)
      add({CheckRole::kLink, kLinkCohort, std::move(pairs[i]), check.groups});
  }
}

}  // namespace muster::preflight
