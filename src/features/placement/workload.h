#pragma once

#include <array>
#include <string>
#include <vector>

#include "features/placement/pod_needs.h"
#include "features/placement/topology.h"
#include "model/groups/group_tree.h"

namespace muster::placement {

struct WorkloadPod {
  std::string name;
  /// Its clique, replicated job or replica type.
  std::string role;
  Labels labels;
  /// Into Workload::needs.
  size_t needs = 0;
  /// Where it runs already, if it does. It stays there, and the Site counts it.
  std::string node;
  /// 0 if the workload cannot start without it. Otherwise its step of scaling, from 1: see Grove's
  /// minAvailable.
  int scale_step = 0;
};

enum class Origin { kWorkload, kTopology };
constexpr auto names_of(Origin /*unused*/) {
  return std::to_array<std::string_view>({"workload", "topology"});
}

/// One group of the tree, by the index of its kind and its own.
struct GroupId {
  /// -1 for the whole workload.
  int kind = -1;
  size_t index = 0;

  auto operator<=>(const GroupId&) const = default;
};

/// One group is to lie within one domain.
struct Constraint {
  GroupId group;
  TopologyLevel level;
  bool required = true;
  Origin origin = Origin::kWorkload;
  /// No other exclusive group may lie in its domain. Only with `required`.
  bool exclusive = false;
  /// Why no scheduler is told of it. Empty if it is in force.
  std::string overruled;
};

/// The kind whose groups are a PodCliqueSet's replicas, each a gang of its own to other schedulers.
inline constexpr const char* kSetKind = "set";

/// What is placed whole or not at all.
struct GangSpec {
  std::string kind;
  std::string ns = "default";
  std::string name;
  std::string priority_class;
  /// With no name if it did not opt in. A constraint may also have a level that is not here.
  Topology topology;
  /// In the order of their ranks.
  std::vector<WorkloadPod> pods;
  std::vector<PodNeeds> needs;
  GroupTree tree;
  std::vector<int> pod_of_rank;
  std::vector<Constraint> constraints;
  Strings warnings;

  /// Ascending.
  std::vector<int> pods_of(GroupId group) const;
  std::string name_of(GroupId group) const;
  /// Adds a kind of groups of pods to the tree, and returns its index. Each pod has its ranks by then.
  int add_kind(const std::string& kind_name, const std::string& parent,
               const std::vector<std::pair<std::string, std::vector<int>>>& named_pods);
  /// Gives a rank, after the others, to each pod that has none.
  void rank_remaining_pods();
  /// Takes out each pod for which `gone` is true, and the constraints that are left without pods. The others
  /// stay in their groups.
  void remove_pods(const std::vector<bool>& gone);
};

/// The domains that a workload asks for on one group. Either may be empty.
struct Pack {
  std::string required;
  std::string preferred;
};

/// Throws InvalidInput if `inner` is broader than `outer`, required against required and preferred against
/// preferred, or if the topology lacks a domain.
void check_within(const Topology& topology, const Pack& inner, const Pack& outer,
                  std::string_view outer_name);

/// Adds the constraints of a group that opted in to `workload.topology`: what it requires, and what it
/// prefers or else the topology does. Throws InvalidInput for a domain that the topology lacks.
void constrain(GangSpec& workload, GroupId group, const Pack& pack);

}  // namespace muster::placement
