#pragma once

#include <cmath>

#include "diagnosis/collectives/levels.h"

namespace muster::diagnosis {

/// What a run across a sound uplink may lose at any time, as a logarithm: a third of its speed.
inline const double kUsualCollision = std::log(1.5);

/// The density of losses at one run's own that collisions account for.
struct Collisions {
  double seen = 0;
  /// What is allowed for while few runs have crossed.
  double assumed = 0;
};

/// Where switches hash flows onto cables, some runs across a sound uplink are slow. This learns how often and
/// by how much from the groups of the least size, `small`, across the other uplinks, so that no uplink
/// excuses itself.
///
/// `unexplained` is for each sample the probability that no steady fault slowed it; if it is empty, 1. The
/// result is by sample.
std::vector<Collisions> learn_collisions(std::span<const Sample> samples, const Levels& levels,
                                         std::span<const double> unexplained, const Layout& layout,
                                         int small);

}  // namespace muster::diagnosis
