#include "history/company.h"

#include <algorithm>
#include <functional>

namespace muster::history {
namespace {

/// Sound nodes must outnumber the others, or a threshold on the median would compare faults with faults.
void add_sound_groups(const WorkflowSpec& spec, const Cohort& cohort, const NodeSet& in_doubt,
                      ptrdiff_t ungrouped, NodeSet& chosen) {
  const auto doubted = [&](const std::string& node) { return in_doubt.contains(node); };
  // Where groups are whole racks or all there is, fewer nodes would be another test.
  const bool whole = spec.scale != Scale::kIntraNode && spec.scale != Scale::kDiagnose;
  std::vector<Strings> sound;
  ptrdiff_t wanted = ungrouped;
  for (const Domain& domain : cohort.domains) {
    if (!whole) {
      for (const std::string& node : domain.nodes) {
        if (doubted(node)) ++wanted;
        if (!doubted(node)) sound.push_back({node});
      }
      continue;
    }
    const auto size = std::min<ptrdiff_t>(cohort.nodes_per_job.value_or(INT32_MAX), std::ssize(domain.nodes));
    for (auto first = domain.nodes.begin(); first < domain.nodes.end();) {
      const auto last = first + std::min(size, domain.nodes.end() - first);
      // There is no telling which group a node that was in none will join.
      if (ungrouped > 0 || std::any_of(first, last, doubted)) {
        chosen.insert(first, last);
        ++wanted;
      } else {
        sound.emplace_back(first, last);
      }
      first = last;
    }
  }
  if (wanted == 0) return;
  const ptrdiff_t least = spec.scale == Scale::kDiagnose ? 8 : 2;
  sound.resize(std::min(std::ssize(sound), std::max(least, 2 * wanted)));
  for (const Strings& group : sound) chosen.insert(group.begin(), group.end());
}

/// Where a node is, such as its leaf, and what that is part of. Empty if it is in none.
struct Place {
  std::string name;
  std::string parent;
};

/// All the nodes of each place that has one in doubt, and of twice as many other places, the nearest first:
/// it takes three to tell which of them is the odd one.
void add_places(const std::vector<const Node*>& nodes, const NodeSet& in_doubt,
                const std::function<Place(const Node&)>& place_of, NodeSet& chosen) {
  NodeSet places;
  NodeSet parents;
  for (const Node* node : nodes) {
    const Place place = place_of(*node);
    if (place.name.empty() || !in_doubt.contains(node->name)) continue;
    places.insert(place.name);
    parents.insert(place.parent);
  }
  if (places.empty()) return;
  const size_t wanted = 3 * places.size();
  for (const bool near : {true, false}) {
    for (const Node* node : nodes) {
      const Place place = place_of(*node);
      if (!place.name.empty() && places.size() < wanted && parents.contains(place.parent) == near)
        places.insert(place.name);
    }
  }
  for (const Node* node : nodes) {
    if (places.contains(place_of(*node).name)) chosen.insert(node->name);
  }
}

/// A fault may show only within a clique, across a switch's uplink, or in a large group.
void add_paths(const Cluster& cluster, const Workflow& workflow, const Conclusion& conclusion,
               const Cohort& cohort, const NodeSet& in_doubt, NodeSet& chosen) {
  std::vector<const Node*> nodes;
  for (const Domain& domain : cohort.domains) {
    for (const std::string& name : domain.nodes) nodes.push_back(cluster.find(name));
  }
  NodeSet named;
  for (const Finding& finding : conclusion.findings) named.insert(finding.name);
  size_t tiers = 1;
  for (const Node* node : nodes) {
    for (size_t tier = tiers; tier < node->switches.size(); ++tier) {
      if (named.contains(node->switches[tier])) tiers = tier + 1;
    }
  }
  add_places(
      nodes, in_doubt, [](const Node& node) { return Place{node.clique}; }, chosen);
  for (size_t tier = 0; tier < tiers; ++tier) {
    const auto place_of = [tier](const Node& node) {
      const auto above = [&](size_t level) {
        return level < node.switches.size() ? node.switches[level] : "";
      };
      return Place{above(tier), above(tier + 1)};
    };
    add_places(nodes, in_doubt, place_of, chosen);
  }

  size_t largest = 0;
  for (const Finding& finding : conclusion.findings) {
    size_t smallest = SIZE_MAX;
    for (const Job& job : workflow.jobs) {
      if (contains(finding.jobs, job.name)) smallest = std::min(smallest, job.trial.nodes.size());
    }
    if (smallest != SIZE_MAX) largest = std::max(largest, smallest);
  }
  // Such a group, and two like it.
  size_t present =
      std::ranges::count_if(nodes, [&](const Node* node) { return chosen.contains(node->name); });
  for (const Node* node : nodes) {
    if (present > 0 && present < 3 * largest && chosen.insert(node->name).second) ++present;
  }
}

}  // namespace

NodeSet company_for(const NodeSet& in_doubt, const Cluster& cluster, const Workflow& workflow,
                    const Conclusion& conclusion) {
  NodeSet ungrouped = in_doubt;
  for (const std::string& node : nodes_of(workflow.spec)) ungrouped.erase(node);
  NodeSet chosen;
  for (const Cohort& cohort : workflow.spec.cohorts) {
    add_sound_groups(workflow.spec, cohort, in_doubt, std::ssize(ungrouped), chosen);
    if (workflow.spec.scale == Scale::kDiagnose)
      add_paths(cluster, workflow, conclusion, cohort, in_doubt, chosen);
  }
  return chosen;
}

}  // namespace muster::history
