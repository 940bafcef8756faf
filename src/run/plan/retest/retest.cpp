#include "run/plan/retest/retest.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/hostlist.h"
#include "formats/cel/threshold.h"
#include "logs/metrics.h"
#include "run/plan/cables/cable_retest.h"
#include "run/plan/preflight/checks.h"
#include "run/plan/retest/tally.h"

namespace muster::retest {
namespace {

/// A second set of partners doubles the nodes, which only a small test is worth.
constexpr size_t kMostNodesToDouble = 8;

using NodeSet = std::set<std::string>;

NodeSet members_of(const std::vector<Strings>& groups) {
  NodeSet nodes;
  for (const Strings& group : groups) nodes.insert(group.begin(), group.end());
  return nodes;
}

/// On Kubernetes it comes in an annotation, which anyone may have written.
void check_test(const Conviction& conviction) {
  constexpr int kMostPasses = 100'000;
  const std::optional<ConvictingTest>& test = conviction.test;
  size_t members = 0;
  for (const Strings& group : test ? test->groups : std::vector<Strings>()) members += group.size();
  if (members == 0 || members != members_of(test->groups).size() ||
      std::ranges::any_of(test->groups, &Strings::empty) || test->passes < 1 || test->passes > kMostPasses ||
      test->duration.value_or(Duration(1)) <= Duration::zero() ||
      !contains({"", "gemm", "rails", "paths", "routes"}, test->probe_test))
    throw InvalidInput("the conviction of {} has no test that can be run", conviction.name);
  for (const Level& level : test->levels) {
    if (!level.least) const Threshold checked(level.threshold);
  }
}

/// Chooses who runs.
class PartnerChoice {
 public:
  PartnerChoice(const Conviction& conviction, const Cohort& cohort, const Cluster& cluster)
      : conviction_(conviction), test_(*conviction.test), cohort_(cohort), cluster_(cluster) {
    for (std::string& node : nodes_of(cohort)) usable_.insert(std::move(node));
  }

  std::vector<Attempt> attempts() const {
    const std::vector<Strings> first = groups_without({});
    if (first.empty()) return {};
    std::vector<Attempt> attempts = {{first}};
    const NodeSet taken = members_of(first);
    if (taken.size() == 1 || !replaceable()) return attempts;
    const std::vector<Strings> second =
        taken.size() <= kMostNodesToDouble ? groups_without(taken) : std::vector<Strings>();
    if (!second.empty()) attempts.push_back({second});
    if (!conviction_.is_of_node()) return attempts;
    for (Attempt& attempt : attempts) attempt.control = control_for(attempt.groups[0], first[0]);
    return attempts;
  }

  /// Flows find their own way to a cable, from any of the nodes.
  std::vector<Attempt> all_that_are_left() const {
    Strings nodes = test_.groups[0];
    std::erase_if(nodes, [&](const std::string& node) { return !usable_.contains(node); });
    if (nodes.size() < 2 || (conviction_.is_of_node() && !contains(nodes, conviction_.name))) return {};
    return {{{nodes}}};
  }

  Strings missing() const {
    Strings nodes;
    for (const std::string& node : members_of(test_.groups)) {
      if (!usable_.contains(node)) nodes.push_back(node);
    }
    return nodes;
  }

 private:
  bool replaceable() const { return conviction_.is_of_node() || conviction_.is_of_switch(); }
  bool is_the_part(const std::string& node) const {
    return conviction_.is_of_node() && node == conviction_.name;
  }

  /// Whether they hang on the same switches and are in the same clique.
  bool alike(const std::string& a, const std::string& b) const {
    const Node* first = cluster_.find(a);
    const Node* second = cluster_.find(b);
    return first != nullptr && second != nullptr && first->switches == second->switches &&
           first->clique == second->clique;
  }

  /// The usable spares that are not `taken`, those like `node` first.
  Strings spares_for(const std::string& node, const NodeSet& taken) const {
    Strings spares = test_.spares;
    std::erase_if(spares,
                  [&](const std::string& one) { return !usable_.contains(one) || taken.contains(one); });
    std::ranges::stable_partition(spares, [&](const std::string& one) { return alike(one, node); });
    return spares;
  }

  Match match_of(const Strings& group) const {
    return match(conviction_,
                 {.nodes = group,
                  .mnnvl = test_.mnnvl,
                  .ring = test_.ring,
                  .duration = test_.duration,
                  .test = test_.probe_test},
                 cohort_, cluster_);
  }

  /// Puts a spare in the place of `group[index]`, if one keeps the group on its path.
  bool replace(Strings& group, size_t index, NodeSet& taken) const {
    const std::string gone = group[index];
    for (const std::string& spare : replaceable() ? spares_for(gone, taken) : Strings()) {
      group[index] = spare;
      if (!alike(spare, gone) && match_of(group) != Match::kSame) continue;
      taken.insert(spare);
      return true;
    }
    group[index] = gone;
    return false;
  }

  /// None if too few nodes are left.
  std::vector<Strings> groups_without(const NodeSet& shunned) const {
    std::vector<Strings> groups = test_.groups;
    NodeSet taken = members_of(groups);
    taken.insert(shunned.begin(), shunned.end());
    for (Strings& group : groups) {
      const size_t size = group.size();
      for (size_t i = size; i-- > 0;) {
        if (usable_.contains(group[i]) && (!shunned.contains(group[i]) || is_the_part(group[i]))) continue;
        if (is_the_part(group[i])) return {};
        if (!replace(group, i, taken)) group.erase(group.begin() + static_cast<ptrdiff_t>(i));
      }
      if (group.size() == size) continue;
      if (group.empty() || cohort_.size_rule.largest_up_to(group.size()) != group.size() ||
          match_of(group) == Match::kNone)
        return {};
    }
    return groups;
  }

  /// One of the `first` partners is the last resort, since a later attempt runs only when they are in doubt.
  Strings control_for(Strings group, const Strings& first) const {
    Strings spares = spares_for(conviction_.name, members_of({group, first}));
    std::ranges::copy_if(first, std::back_inserter(spares),
                         [&](const std::string& node) { return !contains(group, node); });
    if (spares.empty()) return {};
    std::ranges::replace(group, conviction_.name, spares[0]);
    return group;
  }

  const Conviction& conviction_;
  const ConvictingTest& test_;
  const Cohort& cohort_;
  const Cluster& cluster_;
  NodeSet usable_;
};

/// The nodes that get the verdict: the convicted one, a group's members, or those that hang on the switch.
Strings nodes_on_trial(const Conviction& conviction, const std::vector<Strings>& groups,
                       const Cluster& cluster) {
  if (conviction.is_of_node()) return {conviction.name};
  const NodeSet members = members_of(groups);
  Strings nodes(members.begin(), members.end());
  if (!conviction.is_of_switch()) return nodes;
  const size_t below = std::erase_if(
      nodes, [&](const std::string& node) { return anchor_of(conviction, {node}, cluster) == nullptr; });
  return below < members.size() ? nodes : groups[0];
}

/// The planner judges by the levels. As thresholds they show in the report, and no other rule applies.
void hold_to_levels(const ConvictingTest& test, Cohort& cohort) {
  cohort.thresholds.clear();
  cohort.published = {};
  cohort.baseline = {};
  cohort.settings.thresholds.clear();
  cohort.options.erase("thresholds");
  for (const Level& level : test.levels) {
    const Metric* metric = find_metric(level.metric);
    if (!level.device.empty() || metric == nullptr) continue;
    if (level.least) {
      cohort.thresholds[level.metric] =
          fmt::format("value {} {:.4g}", metric->higher_is_better ? ">=" : "<=", *level.least);
    } else if (!Threshold(level.threshold).reads_peers()) {
      cohort.thresholds.emplace(level.metric, level.threshold);
    }
  }
}

/// The one that has the convicted node, or else most of the test's.
Cohort cohort_for(const Conviction& conviction, std::vector<Cohort> cohorts) {
  const NodeSet wanted =
      conviction.is_of_node() ? NodeSet{conviction.name} : members_of(conviction.test->groups);
  return std::move(*std::ranges::max_element(cohorts, {}, [&](const Cohort& cohort) {
    return std::ranges::count_if(nodes_of(cohort),
                                 [&](const std::string& one) { return wanted.contains(one); });
  }));
}

std::string why_missing(const Strings& missing, const Conclusion& known) {
  std::string lead =
      fmt::format("the test needs {}, or sound nodes on the same path", brief_hostlist(missing));
  for (const Finding& finding : known.findings) {
    if (contains(missing, finding.name))
      return fmt::format("{}; {}: {}", lead, finding.name, finding.message);
  }
  for (const Untested& node : known.untested) {
    if (contains(missing, node.name)) return fmt::format("{}; {}: {}", lead, node.name, node.message);
  }
  return lead;
}

}  // namespace

const Retest* retest_of(const WorkflowSpec& workflow) {
  return workflow.cohorts.size() == 1 && workflow.cohorts[0].retest ? &*workflow.cohorts[0].retest : nullptr;
}

Strings nodes_used_by(const Cohort& cohort) {
  if (!cohort.retest) return nodes_of(cohort);
  NodeSet nodes;
  for (const Attempt& attempt : cohort.retest->attempts) {
    nodes.merge(members_of(attempt.groups));
    nodes.insert(attempt.control.begin(), attempt.control.end());
  }
  return {nodes.begin(), nodes.end()};
}

Strings candidates_for(const Conviction& conviction) {
  NodeSet nodes = members_of(conviction.test->groups);
  nodes.insert(conviction.test->spares.begin(), conviction.test->spares.end());
  return {nodes.begin(), nodes.end()};
}

WorkflowSpec make_retest(const Conviction& conviction, WorkflowSpec resolved, const Cluster& cluster) {
  check_test(conviction);
  const ConvictingTest& test = *conviction.test;
  const Conclusion known = std::exchange(resolved.before_launch, {});
  Cohort cohort = resolved.cohorts.empty() ? Cohort{.options = Doc::object()}
                                           : cohort_for(conviction, std::move(resolved.cohorts));
  const PartnerChoice partners(conviction, cohort, cluster);
  const bool of_cable = cables::is_cable_conviction(conviction);
  const Retest plan{conviction, of_cable ? partners.all_that_are_left() : partners.attempts()};
  const std::vector<Strings>& groups = plan.attempts.empty() ? test.groups : plan.attempts[0].groups;
  const Strings on_trial = of_cable ? groups[0] : nodes_on_trial(conviction, groups, cluster);
  Conclusion& before = resolved.before_launch;
  for (const std::string& node : plan.attempts.empty() ? on_trial : Strings()) {
    const auto finding = std::ranges::find(known.findings, node, &Finding::name);
    const auto untested = std::ranges::find(known.untested, node, &Untested::name);
    if (finding != known.findings.end()) {
      before.findings.push_back(*finding);
    } else if (untested != known.untested.end()) {
      before.untested.push_back(*untested);
    } else {
      before.untested.push_back({node, Reason::kTooFewNodes, why_missing(partners.missing(), known)});
    }
  }
  cohort.domains = {{"", plan.attempts.empty() ? Strings() : on_trial}};
  cohort.nodes_per_job = static_cast<int>(test.groups[0].size());
  hold_to_levels(test, cohort);
  cohort.retest = plan;
  if (is_preflight(resolved)) resolved.category += "/" + cohort.traffic.test;
  resolved.checks.clear();
  resolved.name = "retest";
  resolved.scale = test.groups[0].size() == 1 ? Scale::kIntraNode : Scale::kFullScale;
  resolved.requested_scale.reset();
  resolved.cohorts = {std::move(cohort)};
  return resolved;
}

}  // namespace muster::retest
