#include "features/placement/shortage.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace muster::placement {
namespace {

std::string_view is_or_are(size_t count) { return count == 1 ? "is" : "are"; }

}  // namespace

Shortage::Shortage(const GangSpec& workload, Board& board, const std::vector<Bond>& required)
    : workload_(workload), board_(board), required_(required) {}

const std::string& Shortage::of_constraint(size_t constraint) {
  const Problem& problem = board_.problem;
  const Constraint& asked = workload_.constraints[constraint];
  std::vector<int> likeness = {asked.group.kind, board_.domains.topology().depth_of(asked.level.key)};
  std::vector<int> pods;
  for (const int pod : problem.pods_of_constraint[constraint]) {
    likeness.insert(likeness.end(), {problem.class_of_pod[pod], problem.pinned_node[pod]});
    if (problem.class_of_pod[pod] >= 0) pods.push_back(pod);
  }
  const auto [answer, is_new] = answers_.try_emplace(likeness);
  if (is_new) answer->second = work_out(constraint, pods);
  return answer->second;
}

std::string Shortage::work_out(size_t constraint, const std::vector<int>& pods) {
  const TopologyLevel& level = workload_.constraints[constraint].level;
  const Bond own{&board_.problem.pods_of_constraint[constraint],
                 board_.domains.topology().depth_of(level.key)};
  if (board_.domains.shared_depth(*own.pods, board_.problem.pinned_node) < own.depth)
    return fmt::format("its running pods are not in one {}", level.domain);
  std::vector<Bond> bonds = required_;
  // Other groups' running pods must not be able to spoil the answer.
  if (!bundle(board_, {}, bonds)) bonds.clear();
  bonds.push_back(own);
  const Solution alone = attempt(board_, pods, bonds, kBriefSearch);
  if (alone.nodes || alone.gave_up) return "";
  const size_t fit = most_that_fit(board_, pods, bonds);
  if (pods.size() < own.pods->size())
    return room_in(fmt::format("the {} of its running pods", level.domain), -1, pods, fit);
  const auto [first, last] = board_.domains.below(0, own.depth);
  for (int domain = first; domain < last; ++domain) {
    if (board_.domains[domain].value != nullptr)
      return room_in("the largest " + level.domain, own.depth, pods, fit);
  }
  return fmt::format("no node has a value for the label {}", level.key);
}

/// Counts nodes if each holds one pod and their number is all that is short. `depth` is -1 for
/// pods.
std::string Shortage::room_in(const std::string& place, int depth, const std::vector<int>& pods,
                              size_t fit) const {
  const auto most_at = [&](int at_depth) {
    const auto [first, last] = board_.domains.below(0, at_depth);
    int64_t most = 0;
    for (int domain = first; domain < last; ++domain)
      most = std::max(most, board_.ledger.room(board_.problem.class_of_pod[pods.back()], domain));
    return static_cast<size_t>(most);
  };
  const bool in_nodes = depth >= 0 && !pods.empty() && most_at(board_.domains.node_depth()) == 1 &&
                        most_at(depth) == fit && !place.ends_with(" host");
  return fmt::format("{} has {}; {} {} needed", place,
                     in_nodes ? count_of(fit, "free node") : "room for " + count_of(fit, "pod"), pods.size(),
                     is_or_are(pods.size()));
}

std::string Shortage::cause(const std::vector<int>& pods, size_t fit) {
  const Problem& problem = board_.problem;
  for (const int pod : pods) {
    if (board_.ledger.room(problem.class_of_pod[pod], 0) == 0)
      return fmt::format("no node can take {}", workload_.pods[pod].name);
  }
  std::vector<size_t> narrowest_first(workload_.constraints.size());
  std::iota(narrowest_first.begin(), narrowest_first.end(), 0);
  std::stable_sort(narrowest_first.begin(), narrowest_first.end(), [&](size_t a, size_t b) {
    return problem.pods_of_constraint[a].size() < problem.pods_of_constraint[b].size();
  });
  for (const size_t index : narrowest_first) {
    const Constraint& constraint = workload_.constraints[index];
    if (!constraint.required || of_constraint(index).empty()) continue;
    return fmt::format("{} requires one {}: {}", workload_.name_of(constraint.group), constraint.level.domain,
                       of_constraint(index));
  }
  if (required_.empty() || !attempt(board_, pods, {}, kBriefSearch).nodes)
    return room_in("the cluster", 0, pods, required_.empty() ? fit : most_that_fit(board_, pods, {}));
  // Of the constraints on the first pod without room, the one without whose kind there would be some.
  const std::vector<int> one_more(pods.begin(), pods.begin() + static_cast<ptrdiff_t>(fit) + 1);
  for (const size_t index : narrowest_first) {
    const Constraint& constraint = workload_.constraints[index];
    if (!constraint.required || !std::ranges::binary_search(problem.pods_of_constraint[index], pods[fit]))
      continue;
    std::vector<Bond> others = required_;
    std::erase_if(others, [&](const Bond& bond) {
      return workload_.constraints[bond.pods - problem.pods_of_constraint.data()].group.kind ==
             constraint.group.kind;
    });
    if (!attempt(board_, one_more, others, kBriefSearch).nodes) continue;
    return fmt::format("{} requires one {}{}, and none has room once the pods before it are placed",
                       workload_.name_of(constraint.group), constraint.level.domain,
                       constraint.exclusive ? " to itself" : "");
  }
  return fmt::format("the required constraints together leave no room for {}",
                     workload_.pods[pods[fit]].name);
}

std::string Shortage::nodes_left_out(int pod) const {
  const Problem& problem = board_.problem;
  const PodClass& pod_class = problem.classes[problem.class_of_pod[pod]];
  const NodeFilter& admission = problem.admissions[pod_class.admission];
  std::map<std::string, size_t> counts = admission.objections;
  for (size_t node = 0; node < problem.nodes; ++node) {
    for (size_t resource = 0; resource < problem.resources.size() && admission.allowed[node] != 0;
         ++resource) {
      if (problem.free[node * problem.resources.size() + resource] >= pod_class.request[resource]) continue;
      ++counts["short of " + problem.resources[resource]];
      break;
    }
  }
  Strings parts;
  for (const auto& [why, count] : counts)
    parts.push_back(fmt::format("{} {} {}", count, is_or_are(count), why));
  return parts.empty() ? "" : fmt::format(". Of {}, {}", count_of(problem.nodes, "node"), join(parts, ", "));
}

std::string Shortage::of_gang(const std::vector<int>& pods, size_t fit) {
  if (pods.empty()) return "its running pods break a required constraint";
  const auto homeless = std::ranges::find_if(
      pods, [&](int pod) { return board_.ledger.room(board_.problem.class_of_pod[pod], 0) == 0; });
  return cause(pods, fit) + nodes_left_out(homeless == pods.end() ? pods[fit] : *homeless);
}

}  // namespace muster::placement
