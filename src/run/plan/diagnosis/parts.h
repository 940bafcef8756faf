#pragma once

#include <limits>
#include <span>
#include <vector>

#include "run/plan/diagnosis/likelihood.h"

namespace muster::diagnosis {

enum class PartKind : uint8_t {
  kNode,
  kUplink,
  /// A leaf switch itself, or one rail of it, which all network traffic of its nodes passes.
  kLeaf,
  /// The NVLink switches of a clique.
  kClique,
  /// Two nodes that fail only together.
  kPair,
  /// No part at all: the software, or the design, for all runs of some kind.
  kSetup,
};

/// A run through a part.
struct Exposure {
  int sample = 0;
  /// What some faults need enough of to show: the group's size, or for an uplink the flows through it.
  int stress = 0;
  /// The sample's, kept here since the innermost loops would otherwise miss the cache for it.
  Paths path = 0;
};

struct Part {
  PartKind kind = PartKind::kNode;
  /// The node, switch or clique. For the set-up, the tiers that a run must climb.
  int index = 0;
  /// A pair's other node.
  int other = 0;
  /// How many parts it counts for: where there are too many pairs to hold them all, or it has failed before.
  double weight = 1;
  std::vector<Exposure> exposures;
  /// It causes no loss outside these bounds.
  double greatest_loss = std::numeric_limits<double>::infinity();
  double least_loss = 0;
};

/// Every node, in order, and then the other parts, apart from pairs.
std::vector<Part> list_parts(std::span<const Sample> samples, const Layout& layout, const Settings& settings);

/// Pairs that were together in several of the `unexplained_runs` and in no run that was sound.
std::vector<Part> list_pairs(std::span<const Sample> samples, const Likelihood& likelihood,
                             std::span<const int> unexplained_runs, const Layout& layout);

}  // namespace muster::diagnosis
