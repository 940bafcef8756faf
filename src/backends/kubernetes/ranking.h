#pragma once

#include <functional>
#include <map>
#include <set>

#include "backends/kubernetes/pod_state.h"

namespace muster::kubernetes {

/// Which of a group's nodes each pod of its Job stands for, where Kueue has a say in that. See kueue.h.
class Ranking {
 public:
  /// `labels_of` gives those of the group's node of that rank.
  Ranking(size_t size, std::function<Labels(size_t rank)> labels_of)
      : size_(size), labels_of_(std::move(labels_of)) {}

  /// Takes pods by their index, and gives them by their rank. One that has none yet stands in a free place.
  std::map<size_t, PodState> arrange(std::map<size_t, PodState> pods);
  /// A free rank whose node suits the pod's selector, which is then taken. Nothing if there is none.
  std::optional<size_t> choose(const PodState& pod);
  size_t rank_of(size_t index) const { return ranks_.contains(index) ? ranks_.at(index) : index; }
  const Labels& labels(size_t rank);

 private:
  size_t size_;
  std::function<Labels(size_t)> labels_of_;
  std::map<size_t, Labels> labels_;
  /// By index.
  std::map<size_t, size_t> ranks_;
  std::set<size_t> taken_;
};

}  // namespace muster::kubernetes
