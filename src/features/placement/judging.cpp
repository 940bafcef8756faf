#include "features/placement/judging.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/hostlist.h"

namespace muster::placement {
namespace {

class Judge {
 public:
  Judge(const GangSpec& workload, const ClusterState& site, const DomainTree& domains,
        const std::vector<int>& node_of_pod)
      : workload_(workload), site_(site), domains_(domains), node_of_pod_(node_of_pod) {}

  /// Each of `pods` has a node.
  Judgement judge(size_t index, const std::vector<int>& pods) {
    const Constraint& constraint = workload_.constraints[index];
    const int wanted = domains_.topology().depth_of(constraint.level.key);
    const int shared = domains_.shared_depth(pods, node_of_pod_);
    const int node = node_of_pod_[pods[0]];
    Judgement judgement{.constraint = index, .not_propagated = constraint.overruled};
    name_reached(node, shared, judgement);
    if (shared < wanted || (constraint.required && domains_[domains_.at(node, wanted)].value == nullptr)) {
      judgement.why = spread_of(pods, constraint.level, wanted);
    } else if (constraint.exclusive) {
      const auto [holder, is_first] = holders_.try_emplace(domains_.at(node, wanted), constraint.group);
      if (!is_first)
        judgement.why =
            fmt::format("{} has the same {}", workload_.name_of(holder->second), constraint.level.domain);
    }
    judgement.satisfied = judgement.why.empty();
    judgement.score = judgement.satisfied ? 1 : std::min(shared, wanted - 1) / static_cast<double>(wanted);
    return judgement;
  }

 private:
  void name_reached(int node, int shared, Judgement& judgement) const {
    const std::vector<TopologyLevel>& levels = domains_.topology().levels;
    const bool one_node = shared == domains_.node_depth();
    int depth = shared;
    if (one_node && !levels.empty() && levels.back().key == kHostnameLabel) --depth;
    while (depth > 0 && domains_[domains_.at(node, depth)].value == nullptr) --depth;
    judgement.reached = depth == 0                       ? "cluster"
                        : depth == domains_.node_depth() ? "node"
                                                         : levels[depth - 1].domain;
    if (depth > 0) judgement.reached_value = *domains_[domains_.at(node, depth)].value;
  }

  /// "it spans 2 racks (r1 has 3 pods, r2 has 1); the label ... is empty on n7"
  std::string spread_of(const std::vector<int>& pods, const TopologyLevel& level, int depth) const {
    constexpr size_t kMostNamed = 6;
    std::map<int, size_t> pods_in;
    std::map<std::string, Strings> unlabelled;
    for (const int pod : pods) {
      const Node& node = site_.nodes()[node_of_pod_[pod]];
      const int domain = domains_.at(node_of_pod_[pod], depth);
      if (domains_[domain].value != nullptr) {
        ++pods_in[domain];
        continue;
      }
      Strings& names = unlabelled[level_value(node, level.key) == nullptr ? "missing" : "empty"];
      if (!contains(names, node.name)) names.push_back(node.name);
    }
    Strings parts;
    if (pods_in.size() > 1) {
      Strings shares;
      for (const auto& [domain, count] : pods_in) {
        if (shares.size() < kMostNamed)
          shares.push_back(fmt::format("{} in {}", count_of(count, "pod"), *domains_[domain].value));
      }
      parts.push_back(fmt::format("it spans {} ({}{})", count_of(pods_in.size(), level.domain),
                                  join(shares, ", "), pods_in.size() > kMostNamed ? ", ..." : ""));
    }
    for (const auto& [state, names] : unlabelled)
      parts.push_back(fmt::format("the label {} is {} on {}", level.key, state, compress_hostlist(names)));
    return join(parts, "; ");
  }

  const GangSpec& workload_;
  const ClusterState& site_;
  const DomainTree& domains_;
  const std::vector<int>& node_of_pod_;
  std::map<int, GroupId> holders_;
};

}  // namespace

void judge_placement(const GangSpec& workload, const ClusterState& site, const DomainTree& domains,
                     const std::vector<int>& node_of_pod, Placement& placement) {
  for (const int node : node_of_pod) placement.nodes.push_back(node < 0 ? "" : site.nodes()[node].name);
  Judge judge(workload, site, domains, node_of_pod);
  double earned = 0;
  double possible = 0;
  for (size_t index = 0; index < workload.constraints.size(); ++index) {
    std::vector<int> pods = workload.pods_of(workload.constraints[index].group);
    std::erase_if(pods, [&](int pod) { return node_of_pod[pod] < 0; });
    if (pods.empty()) continue;
    const Judgement& judgement = placement.judgements.emplace_back(judge.judge(index, pods));
    if (!workload.constraints[index].overruled.empty()) continue;
    earned += judgement.score * static_cast<double>(pods.size());
    possible += static_cast<double>(pods.size());
  }
  placement.score = possible > 0 ? earned / possible : 1;
}

}  // namespace muster::placement
