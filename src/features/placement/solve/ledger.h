#pragma once

#include <vector>

#include "features/placement/solve/problem.h"

namespace muster::placement {

/// What is left of a Problem's nodes while pods are tried on them. Every change can be undone.
///
/// It keeps the room of each domain by several measures. Measure c counts pods of class c; the others count
/// the least that any pod takes of one resource. Pods that weigh more than a domain's room by any measure do
/// not fit there.
class Ledger {
 public:
  explicit Ledger(const Problem& problem);

  size_t measures() const { return measures_.size(); }
  int64_t room(size_t measure, int domain) const { return room_[domain * measures_.size() + measure]; }
  /// By measure.
  std::vector<int64_t> weight_of(int pod_class) const;
  bool is_claimed(int domain) const { return claimed_[domain] != 0; }
  /// Changes, and never to an earlier value, whenever anything within the domain does.
  uint64_t version(int domain) const { return versions_[domain]; }
  /// By pod; -1 for one without a node.
  const std::vector<int>& node_of_pod() const { return node_of_pod_; }

  /// Each does nothing and returns false if the rules forbid it.
  bool put(int pod, int node);
  /// For an exclusive group.
  bool claim(int domain);

  size_t mark() const { return log_.size(); }
  void undo_to(size_t mark);

 private:
  struct Measure {
    /// Resources, each with an amount above zero.
    std::vector<std::pair<size_t, int64_t>> unit;
    std::vector<char> allowed;
  };
  /// A pod on a node, or with pod -1 a claim on a domain.
  struct Entry {
    int pod;
    int where;
  };
  /// How many pods in each zone carry a repulsion, and how many it is aimed at.
  struct Tension {
    std::vector<int> carriers;
    std::vector<int> targets;
  };

  void add_resource_measures();
  int64_t units_on(const Measure& measure, int node) const;
  bool is_repelled(const PodClass& pod_class, int node) const;
  void count(const Entry& entry, int sign);

  const Problem& problem_;
  std::vector<Measure> measures_;
  std::vector<int64_t> free_;
  std::vector<int64_t> room_;
  std::vector<Tension> tensions_;
  std::vector<char> claimed_;
  std::vector<uint64_t> versions_;
  std::vector<int> node_of_pod_;
  std::vector<Entry> log_;
};

}  // namespace muster::placement
