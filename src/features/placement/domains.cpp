#include "features/placement/domains.h"

#include <algorithm>
#include <unordered_set>

namespace muster::placement {
namespace {

/// How many nodes share a value of `key`, on average.
double nodes_per_value(const ClusterState& site, const std::string& key) {
  std::unordered_set<std::string_view> values;
  double labelled = 0;
  for (const Node& node : site.nodes()) {
    if (const std::string* value = level_value(node, key)) {
      values.insert(*value);
      ++labelled;
    }
  }
  return values.empty() ? 0 : labelled / static_cast<double>(values.size());
}

/// A label that no topology ranks goes where the size of its domains puts it.
Topology with_every_level(const GangSpec& workload, const ClusterState& site) {
  // With nothing asked, the levels still keep ranks close and large domains whole.
  if (workload.topology.levels.empty() && workload.constraints.empty())
    return evident_topology(site.cluster());
  Topology topology = workload.topology;
  for (const Constraint& constraint : workload.constraints) {
    if (topology.depth_of(constraint.level.key) > 0) continue;
    const double size = nodes_per_value(site, constraint.level.key);
    const auto narrower = std::ranges::find_if(topology.levels, [&](const TopologyLevel& level) {
      const double other = nodes_per_value(site, level.key);
      return other > 0 && other < size;
    });
    topology.levels.insert(narrower, constraint.level);
  }
  return topology;
}

/// A node with no value at that level stays with those that share the next one that it has.
std::optional<Tree::Step> domain_at(const Node& node, const Topology& topology, size_t depth) {
  const size_t levels = topology.levels.size();
  for (size_t level = depth - 1; level <= levels; ++level) {
    const std::string* value = level == levels ? &node.name : level_value(node, topology.levels[level].key);
    if (value != nullptr && !value->empty())
      return Tree::Step{level == depth - 1 ? value : nullptr, level, *value};
  }
  return std::nullopt;
}

}  // namespace

DomainTree::DomainTree(const GangSpec& workload, const ClusterState& site)
    : DomainTree(with_every_level(workload, site), site.nodes()) {}

DomainTree::DomainTree(Topology topology, const std::vector<Node>& nodes)
    : Tree(nodes.size(), [&](size_t node, size_t depth) { return domain_at(nodes[node], topology, depth); }),
      topology_(std::move(topology)) {}

int DomainTree::shared_depth(const std::vector<int>& pods, const std::vector<int>& node_of_pod) const {
  int depth = node_depth();
  int first = -1;
  for (const int pod : pods) {
    const int node = node_of_pod[pod];
    if (node < 0) continue;
    if (first < 0) first = node;
    while (at(node, depth) != at(first, depth)) --depth;
  }
  return depth;
}

}  // namespace muster::placement
