#pragma once

#include <set>
#include <span>
#include <vector>

#include "diagnosis/collectives/hypotheses.h"

namespace muster::diagnosis {

/// What the samples say about the parts.
struct Posterior {
  Levels levels;
  Likelihood likelihood;
  /// A part that is not among them was in no anomalous run, or has been cleared beyond doubt.
  std::vector<Suspect> suspects;
  /// For each sample, the probability that neither a fault nor a hiccup showed in it.
  std::vector<double> soundness;
  /// Shapes that are slow wherever they run.
  std::set<Shape> by_design;
  /// For each sample, whether it was slow as other runs across the uplinks are, with no fault in it.
  std::vector<bool> collided;
};

/// Alternates between weighing the parts and learning the healthy levels, the noise, and how common hiccups
/// and each family of faults are.
Posterior infer(std::span<const Sample> samples, const Layout& layout, const Assumptions& given);

}  // namespace muster::diagnosis
