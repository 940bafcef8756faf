#pragma once

#include <span>
#include <vector>

#include "diagnosis/collectives/likelihood.h"

namespace muster::diagnosis {

/// The set-up is two parts, so that runs may be slow by design and fail by software at once.
constexpr int kDesign = 0;
constexpr int kSoftware = 1;

/// The set-up's scopes also tell how many tiers a run climbs: this is `paths` with just so many.
constexpr int kMostTiers = 7;
constexpr Scope at_tiers(Scope paths, int tiers) { return paths << (4 * std::min(tiers, kMostTiers)); }

/// Every node, in order, and then the other parts, apart from pairs.
std::vector<Part> list_parts(std::span<const Sample> samples, const Layout& layout, const Assumptions& given);

/// Pairs that were together in several of the `unexplained_runs` and in no run that was sound.
std::vector<Part> list_pairs(std::span<const Sample> samples, const Likelihood& likelihood,
                             std::span<const int> unexplained_runs, const Layout& layout);

}  // namespace muster::diagnosis
