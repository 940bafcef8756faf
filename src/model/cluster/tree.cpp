#include "model/cluster/tree.h"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <unordered_map>

namespace muster {

Tree::Tree(size_t nodes, const std::function<std::optional<Step>(size_t, size_t)>& step) {
  using Key = std::tuple<int, size_t, std::string_view>;
  const auto hash = [](const Key& key) {
    return std::hash<std::string_view>()(std::get<2>(key)) + 31 * static_cast<size_t>(std::get<0>(key));
  };
  paths_.emplace_back(nodes, 0);
  std::vector<int> order(nodes);
  std::iota(order.begin(), order.end(), 0);
  while (!order.empty()) {
    const int depth = static_cast<int>(paths_.size());
    std::vector<int> path(nodes, -1);
    std::unordered_map<Key, int, decltype(hash)> known(order.size(), hash);
    for (const int node : order) {
      const std::optional<Step> next = step(node, depth);
      if (!next) continue;
      const int parent = paths_.back()[node];
      const auto [entry, is_new] = known.try_emplace({parent, next->kind, next->key}, size());
      path[node] = entry->second;
      if (!is_new) continue;
      if (places_[parent].last == 0) places_[parent].first = path[node];
      places_[parent].last = path[node] + 1;
      places_.push_back({.parent = parent, .depth = depth, .node = node, .value = next->value});
    }
    std::erase_if(order, [&](int node) { return path[node] < 0; });
    std::ranges::stable_sort(order, {}, [&](int node) { return path[node]; });
    paths_.push_back(std::move(path));
  }
}

std::pair<int, int> Tree::below(int place, int depth) const {
  std::pair<int, int> range(place, place + 1);
  for (int reached = places_[place].depth; reached < depth && range.first < range.second; ++reached)
    range = {places_[range.first].first, places_[range.second - 1].last};
  return range;
}

}  // namespace muster
