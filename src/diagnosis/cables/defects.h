#pragma once

#include <array>
#include <vector>

#include "diagnosis/cables/path_sample.h"

namespace muster::diagnosis {

/// What is wrong with a part. One with no loss and full capacity shows only in the part's own evidence.
struct Defect {
  double loss = 0;
  double capacity = 1;
  bool needs_load = false;
  /// The share of samples in which it shows.
  double chance = 1;
};

struct Belief {
  PartId part = kNoPart;
  double probability = 0;
  /// The likeliest.
  Defect defect;
  /// The anomalous samples that it would explain.
  std::vector<int> shown;
  /// It is in the likeliest explanation of all samples. `rivals` could each take its place there, with the
  /// probability as their chance.
  bool leads = false;
  std::vector<Passage> rivals;
};

struct Beliefs {
  /// Likeliest first. A part that is not here is no likelier than before.
  std::vector<Belief> suspects;
  /// The share of packets that sound paths lose, without load and with it.
  std::array<double, 2> background{};
};

/// Finds the defects that explain the samples. `parts` has an entry for each PartId. `rate_noise` is the
/// standard deviation of sound paths' rates, as a share. The same input gives the same answer.
Beliefs infer_defects(std::span<const PathSample> samples, const RoutePool& routes,
                      std::span<const PartPrior> parts, double rate_noise);

}  // namespace muster::diagnosis
