#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "diagnosis/cables/defects.h"
#include "diagnosis/cables/sample_odds.h"

namespace muster::diagnosis {

/// The links, cables and switches that anomalous samples cross, with the defects that are worth weighing.
struct LinkSuspects {
  /// It refers to `odds`.
  LinkSuspects(std::span<const PathSample> samples, const RoutePool& routes, std::span<const PartPrior> parts,
               SampleOdds& odds);

  /// For one of `crossed`.
  const std::vector<Exposure>& exposures_of(PartId part) const {
    return std::ranges::lower_bound(crossed, part, {}, &Part::index)->exposures;
  }

  /// Of one link.
  double prior = 0;
  std::vector<Suspect> suspects;
  /// The suspects' exposures count only the samples that cross them. These are their places among all
  /// samples, and their ratios.
  std::vector<int> sources;
  std::vector<SampleRatios> ratios;
  /// Each link and switch that an anomalous sample crosses, in order.
  std::vector<Part> crossed;
};

Defect defect_of(const Hypothesis& hypothesis);

}  // namespace muster::diagnosis
