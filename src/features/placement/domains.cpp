#include "features/placement/domains.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>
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

/// What tells a domain from its siblings: the value of its own level, or of the next one that its nodes have.
struct DomainMark {
  int parent;
  size_t level;
  std::string_view value;

  bool operator==(const DomainMark&) const = default;
};

struct HashOfMark {
  size_t operator()(const DomainMark& mark) const {
    return std::hash<std::string_view>()(mark.value) + 31 * static_cast<size_t>(mark.parent);
  }
};

}  // namespace

DomainTree::DomainTree(const GangSpec& workload, const ClusterState& site)
    : topology_(with_every_level(workload, site)), domains_(1) {
  const size_t nodes = site.nodes().size();
  const size_t levels = topology_.levels.size();
  std::vector<std::vector<const std::string*>> values(levels + 1, std::vector<const std::string*>(nodes));
  for (size_t node = 0; node < nodes; ++node) {
    for (size_t level = 0; level < levels; ++level) {
      const std::string* value = level_value(site.nodes()[node], topology_.levels[level].key);
      if (value != nullptr && !value->empty()) values[level][node] = value;
    }
    values[levels][node] = &site.nodes()[node].name;
  }
  path_.emplace_back(nodes, 0);
  while (path_.size() <= values.size()) add_depth(values);
}

void DomainTree::add_depth(const std::vector<std::vector<const std::string*>>& values) {
  const int depth = static_cast<int>(path_.size());
  const std::vector<int>& parents = path_.back();
  std::vector<TopologyDomain> found;
  std::vector<int> found_of_node(parents.size());
  std::unordered_map<DomainMark, int, HashOfMark> known;
  known.reserve(parents.size());
  for (size_t node = 0; node < parents.size(); ++node) {
    size_t level = depth - 1;
    while (values[level][node] == nullptr) ++level;
    int index = static_cast<int>(found.size());
    if (level + 1 < values.size())
      index = known.try_emplace({parents[node], level, *values[level][node]}, index).first->second;
    if (index == static_cast<int>(found.size())) {
      found.push_back({.parent = parents[node],
                       .depth = depth,
                       .node = static_cast<int>(node),
                       .value = values[depth - 1][node]});
    }
    found_of_node[node] = index;
  }

  std::vector<int> order(found.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](int a, int b) { return found[a].parent < found[b].parent; });
  std::vector<int> id_of(found.size());
  for (const int index : order) {
    const int id = id_of[index] = static_cast<int>(domains_.size());
    TopologyDomain& parent = domains_[found[index].parent];
    if (parent.last == 0) parent.first = id;
    parent.last = id + 1;
    domains_.push_back(found[index]);
  }
  for (int& index : found_of_node) index = id_of[index];
  path_.push_back(std::move(found_of_node));
}

std::pair<int, int> DomainTree::below(int domain, int depth) const {
  std::pair<int, int> range(domain, domain + 1);
  for (int reached = domains_[domain].depth; reached < depth && range.first < range.second; ++reached)
    range = {domains_[range.first].first, domains_[range.second - 1].last};
  return range;
}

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
