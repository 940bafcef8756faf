#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "features/placement/pod_needs.h"
#include "model/cluster/cluster.h"

namespace muster::placement {

inline constexpr const char* kConvictedWords = "convicted by muster";
inline constexpr const char* kDegradedWords = "on a degraded fabric";

/// What one node has left.
struct Vacancy {
  Amounts allocatable;
  Amounts used;
  /// Why nothing is to be placed on it, to follow "3 nodes". Empty if it is usable.
  std::string unusable;
  /// Its source does not count its GPUs. It is then taken to hold one pod that asks for any.
  bool gpus_unknown = false;
  /// Its source lists resources, so it has none of an extended resource that is not listed.
  bool lists_resources = false;

  /// kLargestAmount where the source does not say.
  int64_t spare(const std::string& resource) const;
};

/// A pod that has a node already.
struct Resident {
  std::string ns;
  Labels labels;
  size_t node = 0;
  std::vector<PodTerm> anti_affinity;
};

/// A cluster with what runs on it.
class ClusterState {
 public:
  /// Nodes that are not ready, cordoned, or marked as convicted or degraded are unusable. Throws InvalidInput
  /// for an allocatable amount that is no quantity.
  explicit ClusterState(Cluster cluster);

  const Cluster& cluster() const { return cluster_; }
  const std::vector<Node>& nodes() const { return cluster_.nodes(); }
  /// In the order of the nodes.
  const std::vector<Vacancy>& vacancies() const { return vacancies_; }
  const std::vector<Resident>& residents() const { return residents_; }
  /// -1 if there is no such node.
  int index_of(std::string_view node) const;

  // Each passes over a node that is not there.

  void avoid(std::string_view node, const std::string& why);
  /// Counts a Pod object as running on `node`, unless it has ended. Throws InvalidInput.
  void occupy(const Doc& pod, std::string_view node);

 private:
  Cluster cluster_;
  std::vector<Vacancy> vacancies_;
  std::vector<Resident> residents_;
};

/// Whether a Pod object has Succeeded or Failed.
bool has_ended(const Doc& pod);
/// It has neither ended nor been deleted.
bool is_live(const Doc& pod);
/// "default" for an object that names none.
std::string namespace_of(const Doc& object);

}  // namespace muster::placement
