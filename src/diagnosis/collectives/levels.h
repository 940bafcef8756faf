#pragma once

#include <set>
#include <span>
#include <vector>

#include "diagnosis/collectives/samples.h"
#include "diagnosis/parameters.h"

namespace muster::diagnosis {

/// A sample's figure against what a sound group would have measured, judging by all other samples.
struct Deviation {
  /// Positive if it is slower.
  double loss = 0;
  /// The standard deviation of a sound group's loss: the noise, and the doubt about the healthy level.
  double spread = 1e3;
  /// What the design already costs a sound group across uplinks, and so hides of a fault's loss.
  double headroom = 0;
  /// Standard deviations: of that, and of its sum with `loss`. They are 0 where nothing is hidden.
  double headroom_spread = 0;
  double depth_spread = 0;
};

struct Levels {
  /// For each sample. One without a figure has the default, which says nothing.
  std::vector<Deviation> deviations;
  double noise = 0;
};

/// Learns the healthy figure of each shape, and the noise. Shapes inform each other, the more the closer they
/// are, apart from those in `by_design`, which may lie anywhere. `soundness` is for each sample the
/// probability that nothing slowed it. If it is empty, the fastest cluster of each shape is taken as sound,
/// since faults only ever slow a run down.
Levels fit_levels(std::span<const Sample> samples, std::span<const double> soundness,
                  const std::set<Shape>& by_design, const Layout& layout, const NoisePriors& priors);

}  // namespace muster::diagnosis
