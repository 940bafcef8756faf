#include "features/placement/workload.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/error.h"

namespace muster::placement {

std::vector<int> GangSpec::pods_of(GroupId group) const {
  std::vector<int> members;
  if (group.kind < 0) {
    members.resize(pods.size());
    std::iota(members.begin(), members.end(), 0);
    return members;
  }
  for (const int rank : tree.kinds[group.kind].groups[group.index].ranks)
    members.push_back(pod_of_rank[rank]);
  std::sort(members.begin(), members.end());
  members.erase(std::unique(members.begin(), members.end()), members.end());
  return members;
}

std::string GangSpec::name_of(GroupId group) const {
  if (group.kind < 0) return name;
  const GroupKind& of_kind = tree.kinds[group.kind];
  // A controller's own names, such as train-0-prefill, need no kind before them.
  const std::string& own = of_kind.groups[group.index].name;
  return own.starts_with(name + "-") ? own : of_kind.name_of_group(group.index);
}

int GangSpec::add_kind(const std::string& kind_name, const std::string& parent,
                       const std::vector<std::pair<std::string, std::vector<int>>>& named_pods) {
  GroupKind added{.name = kind_name, .parent = parent, .tested = false, .partial = true};
  std::vector<int> group_of_pod(pods.size(), -1);
  for (const auto& [group_name, members] : named_pods) {
    for (const int pod : members) group_of_pod[pod] = static_cast<int>(added.groups.size());
    added.groups.push_back({.name = group_name});
  }
  for (int rank = 0; rank < tree.world_size; ++rank) {
    if (const int group = group_of_pod[pod_of_rank[rank]]; group >= 0)
      added.groups[group].ranks.push_back(rank);
  }
  tree.kinds.push_back(std::move(added));
  return static_cast<int>(tree.kinds.size()) - 1;
}

void GangSpec::rank_remaining_pods() {
  std::vector<bool> ranked(pods.size());
  for (const int pod : pod_of_rank) ranked[pod] = true;
  for (int pod = 0; pod < std::ssize(pods); ++pod) {
    if (!ranked[pod]) pod_of_rank.push_back(pod);
  }
  for (GroupKind& of_kind : tree.kinds) of_kind.partial |= tree.world_size < std::ssize(pod_of_rank);
  tree.world_size = static_cast<int>(pod_of_rank.size());
}

void GangSpec::remove_pods(const std::vector<bool>& gone) {
  std::vector<int> new_pod(pods.size(), -1);
  std::vector<WorkloadPod> all = std::exchange(pods, {});
  for (size_t pod = 0; pod < all.size(); ++pod) {
    if (gone[pod]) continue;
    new_pod[pod] = static_cast<int>(pods.size());
    pods.push_back(std::move(all[pod]));
  }
  std::vector<int> new_rank;
  for (const int pod : std::exchange(pod_of_rank, {})) {
    new_rank.push_back(gone[pod] ? -1 : static_cast<int>(pod_of_rank.size()));
    if (!gone[pod]) pod_of_rank.push_back(new_pod[pod]);
  }
  tree.world_size = static_cast<int>(pod_of_rank.size());
  for (GroupKind& of_kind : tree.kinds) {
    for (auto& group : of_kind.groups) {
      for (int& rank : group.ranks) rank = new_rank[rank];
      std::erase(group.ranks, -1);
    }
  }
  std::erase_if(constraints, [&](const Constraint& constraint) {
    return constraint.group.kind >= 0 &&
           tree.kinds[constraint.group.kind].groups[constraint.group.index].ranks.empty();
  });
}

void check_within(const Topology& topology, const Pack& inner, const Pack& outer,
                  std::string_view outer_name) {
  for (const auto& [verb, domain] :
       {std::pair("requires", &Pack::required), std::pair("prefers", &Pack::preferred)}) {
    if ((inner.*domain).empty()) continue;
    const TopologyLevel* own = &topology.level(inner.*domain);
    if (!(outer.*domain).empty() && own < &topology.level(outer.*domain)) {
      throw InvalidInput("it {0} {1}, which is broader than the {2} that {3} {0}", verb, inner.*domain,
                         outer.*domain, outer_name);
    }
  }
}

void constrain(GangSpec& workload, GroupId group, const Pack& pack) {
  const Topology& topology = workload.topology;
  if (!pack.required.empty()) workload.constraints.push_back({group, topology.level(pack.required)});
  if (!pack.preferred.empty()) {
    if (!pack.required.empty() && &topology.level(pack.preferred) < &topology.level(pack.required)) {
      const std::string warning = fmt::format("preferring {} adds nothing where the narrower {} is required",
                                              pack.preferred, pack.required);
      if (!contains(workload.warnings, warning)) workload.warnings.push_back(warning);
    }
    Constraint own{.group = group, .level = topology.level(pack.preferred), .required = false};
    const bool stands = topology.workloads_may_prefer || pack.preferred == topology.preferred_domain;
    if (!stands)
      own.overruled = fmt::format("the topology '{}' does not let workloads choose", topology.name);
    workload.constraints.push_back(std::move(own));
    if (stands) return;
  }
  if (topology.preferred_domain.empty()) return;
  workload.constraints.push_back({.group = group,
                                  .level = topology.level(topology.preferred_domain),
                                  .required = false,
                                  .origin = Origin::kTopology});
}

}  // namespace muster::placement
