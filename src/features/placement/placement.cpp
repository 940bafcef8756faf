#include "features/placement/placement.h"

#include <fmt/core.h>

#include <algorithm>
#include <cassert>
#include <set>

#include "base/error.h"
#include "features/placement/judging.h"
#include "features/placement/shortage.h"
#include "features/placement/solve/preferences.h"

namespace muster::placement {
namespace {

std::vector<Bond> bonds_of(const GangSpec& workload, const Problem& problem, bool required) {
  std::vector<Bond> bonds;
  for (size_t index = 0; index < workload.constraints.size(); ++index) {
    const Constraint& constraint = workload.constraints[index];
    if (constraint.required != required || !constraint.overruled.empty()) continue;
    bonds.push_back({&problem.pods_of_constraint[index],
                     problem.domains.topology().depth_of(constraint.level.key), constraint.exclusive});
  }
  return bonds;
}

/// The pods without a node, by their step of scaling. Step 0 is always there.
std::map<int, std::vector<int>> waiting_pods(const GangSpec& workload, Scaling scaling) {
  std::map<int, std::vector<int>> steps = {{0, {}}};
  for (int index = 0; index < std::ssize(workload.pods); ++index) {
    const WorkloadPod& pod = workload.pods[index];
    if (pod.node.empty()) steps[scaling == Scaling::kWhole ? 0 : pod.scale_step].push_back(index);
  }
  return steps;
}

std::vector<int> scale_up(Board& board, const std::map<int, std::vector<int>>& steps,
                          const std::vector<Bond>& required) {
  const auto with = [](std::vector<int> pods, const std::vector<int>& more) {
    pods.insert(pods.end(), more.begin(), more.end());
    std::sort(pods.begin(), pods.end());
    return pods;
  };
  std::vector<int> pods = steps.at(0);
  for (const auto& [step, more] : steps) {
    if (step > 0 && attempt(board, with(pods, more), required, kBriefSearch).nodes) pods = with(pods, more);
  }
  return pods;
}

Strings warnings_about(const GangSpec& workload, const ClusterState& site) {
  Strings warnings = workload.warnings;
  std::set<std::string> unweighed;
  bool wants_gpus = false;
  for (const PodNeeds& needs : workload.needs) {
    unweighed.insert(needs.unweighed.begin(), needs.unweighed.end());
    wants_gpus |= needs.requests.contains(kGpuResource);
  }
  if (!unweighed.empty())
    warnings.push_back("placement does not weigh " + join({unweighed.begin(), unweighed.end()}, " or "));
  const auto uncounted = std::ranges::count(site.vacancies(), true, &Vacancy::gpus_unknown);
  if (wants_gpus && uncounted > 0) {
    warnings.push_back(
        fmt::format("the inventory does not count the GPUs of {}: each is taken to hold one pod",
                    count_of(uncounted, "node")));
  }
  return warnings;
}

void refuse(const GangSpec& workload, Board& board, const std::vector<int>& pods,
            const std::vector<Bond>& required, Placement& placement) {
  Shortage shortage(workload, board, required);
  placement.nodes.resize(workload.pods.size());
  placement.fit = most_that_fit(board, pods, required);
  placement.refusal = fmt::format("{} of {} fit: {}", placement.fit, count_of(pods.size(), "pod"),
                                  shortage.of_gang(pods, placement.fit));
  if (!placement.exhaustive) placement.refusal += ". The search reached its limit, so a placement may exist";
  for (size_t index = 0; index < workload.constraints.size(); ++index) {
    const std::string& why = shortage.of_constraint(index);
    placement.judgements.push_back({.constraint = index,
                                    .not_propagated = workload.constraints[index].overruled,
                                    .why = why.empty() ? "the gang was not placed" : why});
  }
  std::vector<int> least = waiting_pods(workload, Scaling::kAsFarAsFits).at(0);
  if (!least.empty() && least.size() < pods.size() && attempt(board, least, required, kBriefSearch).nodes)
    placement.refusal +=
        fmt::format(". Its minimum of {} (minAvailable) does fit", count_of(least.size(), "pod"));
}

void explain_misses(const GangSpec& workload, Board& board, const std::vector<Bond>& required,
                    Placement& placement) {
  Shortage shortage(workload, board, required);
  for (Judgement& judgement : placement.judgements) {
    const Constraint& constraint = workload.constraints[judgement.constraint];
    assert(judgement.satisfied || !constraint.required ||
           std::ranges::any_of(board.problem.pods_of_constraint[judgement.constraint],
                               [&](int pod) { return board.problem.pinned_node[pod] >= 0; }));
    if (judgement.satisfied || constraint.required || !constraint.overruled.empty()) continue;
    const std::string& why = shortage.of_constraint(judgement.constraint);
    judgement.why =
        !why.empty()
            ? why
            : fmt::format("one {} could hold it alone, but none has room beside the rest of the gang",
                          constraint.level.domain);
  }
}

}  // namespace

Placement place_gang(const GangSpec& workload, const ClusterState& site, Scaling scaling) {
  const Problem problem(workload, site);
  Board board(problem);
  const std::vector<Bond> required = bonds_of(workload, problem, true);
  const auto steps = waiting_pods(workload, scaling);
  const std::vector<int> pods = scale_up(board, steps, required);
  const Solution found = place_with_preferences(board, pods, required, bonds_of(workload, problem, false));

  Placement placement{
      .needed = pods.size(), .exhaustive = !found.gave_up, .warnings = warnings_about(workload, site)};
  if (found.nodes) {
    placement.fit = pods.size();
    placement.needed = waiting_pods(workload, Scaling::kWhole).at(0).size();
    judge_placement(workload, site, problem.domains, *found.nodes, placement);
    explain_misses(workload, board, required, placement);
  } else {
    refuse(workload, board, pods, required, placement);
  }
  for (Judgement& judgement : placement.judgements) judgement.propagated = judgement.not_propagated.empty();
  return placement;
}

Placement audit_gang(const GangSpec& workload, const ClusterState& site) {
  Placement placement{.needed = workload.pods.size(), .warnings = workload.warnings};
  std::vector<int> node_of_pod;
  for (const WorkloadPod& pod : workload.pods) {
    node_of_pod.push_back(pod.node.empty() ? -1 : site.index_of(pod.node));
    if (pod.node.empty()) continue;
    if (node_of_pod.back() < 0)
      throw CouldNotTest("{} runs on {}, which is not among the nodes", pod.name, pod.node);
    ++placement.fit;
  }
  if (placement.fit == 0)
    throw CouldNotTest("no pod of {} {}/{} has a node", workload.kind, workload.ns, workload.name);
  if (placement.fit < placement.needed) {
    placement.warnings.push_back(fmt::format("only {} of {} have a node, and the others are not judged",
                                             placement.fit, count_of(placement.needed, "pod")));
  }
  judge_placement(workload, site, DomainTree(workload, site), node_of_pod, placement);
  for (Judgement& judgement : placement.judgements) {
    if (!judgement.not_propagated.empty()) judgement.propagated = false;
  }
  return placement;
}

Strings misses_of(const GangSpec& workload, const Placement& placement) {
  Strings misses;
  for (const Judgement& judgement : placement.judgements) {
    const Constraint& constraint = workload.constraints[judgement.constraint];
    if (judgement.satisfied || !constraint.overruled.empty()) continue;
    misses.push_back(fmt::format("{} {} one {}{}: {}", workload.name_of(constraint.group),
                                 constraint.required ? "requires" : "prefers", constraint.level.domain,
                                 judgement.reached.empty() ? "" : ", and reached " + judgement.reached,
                                 judgement.why));
  }
  return misses;
}

}  // namespace muster::placement
