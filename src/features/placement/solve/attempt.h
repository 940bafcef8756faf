#pragma once

#include <optional>
#include <vector>

#include "features/placement/solve/bundling.h"

namespace muster::placement {

/// How far the exhaustive search goes: for whether a gang runs at all, and for anything less.
constexpr int64_t kThoroughSearch = 8'000'000;
constexpr int64_t kBriefSearch = 40'000;

struct Solution {
  /// By pod, -1 for those that were not asked for. Nothing if no placement was found.
  std::optional<std::vector<int>> nodes;
  /// There may be one all the same.
  bool gave_up = false;
};

/// Places `pods`, which ascend, under `bonds`: by the bounds, then greedily, then by search. It leaves the
/// ledger as it was.
Solution attempt(Board& board, const std::vector<int>& pods, const std::vector<Bond>& bonds,
                 int64_t search_work);

/// How many of the first of `pods` were found to fit together, given that all do not.
size_t most_that_fit(Board& board, const std::vector<int>& pods, const std::vector<Bond>& bonds);

}  // namespace muster::placement
