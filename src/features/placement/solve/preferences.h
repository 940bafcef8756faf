#pragma once

#include <vector>

#include "features/placement/solve/attempt.h"

namespace muster::placement {

/// Places `pods` under the `required` bonds, with as many `preferences` met as can be, the smaller groups
/// first where there is a choice. Then each preference that was missed is widened a level at a time.
/// `gave_up` is also set beside a placement if a better one was not ruled out.
Solution place_with_preferences(Board& board, const std::vector<int>& pods, const std::vector<Bond>& required,
                                std::vector<Bond> preferences);

}  // namespace muster::placement
