#include "run/history/partners.h"

#include <algorithm>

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
        // A short last group borrowed from the one before it.
        chosen.insert(last - first < size ? first - size : first, last);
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

/// Otherwise it may take a clique, an uplink, a partner or a large group to show, and like ones to compare
/// with.
bool shows_alone(const Finding& finding, const Workflow& workflow) {
  return std::ranges::any_of(workflow.jobs, [&](const Job& job) {
    return job.trial.nodes.size() == 1 && contains(finding.jobs, job.name);
  });
}

}  // namespace

NodeSet partners_for(const NodeSet& in_doubt, const Workflow& workflow, const WorkflowVerdict& verdict) {
  const Strings all = nodes_of(workflow.spec);
  const auto alone = [&](const Finding& finding) { return shows_alone(finding, workflow); };
  if (workflow.spec.scale == Scale::kDiagnose &&
      !(verdict.standing.untested.empty() && std::ranges::all_of(verdict.conclusion.findings, alone)))
    return {all.begin(), all.end()};
  NodeSet ungrouped = in_doubt;
  for (const std::string& node : all) ungrouped.erase(node);
  NodeSet chosen;
  for (const Cohort& cohort : workflow.spec.cohorts)
    add_sound_groups(workflow.spec, cohort, in_doubt, std::ssize(ungrouped), chosen);
  return chosen;
}

}  // namespace muster::history
