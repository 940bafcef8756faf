#include "backends/kubernetes/ranking.h"

#include <algorithm>

namespace muster::kubernetes {

std::map<size_t, PodState> Ranking::arrange(std::map<size_t, PodState> pods) {
  for (const auto& [index, pod] : pods) {
    if (pod.rank && *pod.rank < size_ && taken_.insert(*pod.rank).second) ranks_[index] = *pod.rank;
  }
  if (ranks_.empty()) return pods;
  std::map<size_t, PodState> arranged;
  size_t free = 0;
  for (auto& [index, pod] : pods) {
    size_t place = rank_of(index);
    if (!ranks_.contains(index) && taken_.contains(index)) {
      while (taken_.contains(free) || (pods.contains(free) && !ranks_.contains(free))) ++free;
      place = free++;
    }
    arranged[place] = std::move(pod);
  }
  return arranged;
}

const Labels& Ranking::labels(size_t rank) {
  if (!labels_.contains(rank)) labels_[rank] = labels_of_(rank);
  return labels_[rank];
}

std::optional<size_t> Ranking::choose(const PodState& pod) {
  if (ranks_.contains(pod.index)) return ranks_[pod.index];
  for (size_t step = 0; step < size_; ++step) {
    const size_t rank = (pod.index + step) % size_;
    if (taken_.contains(rank) || !std::ranges::includes(labels(rank), pod.node_selector)) continue;
    taken_.insert(rank);
    return ranks_[pod.index] = rank;
  }
  return std::nullopt;
}

}  // namespace muster::kubernetes
