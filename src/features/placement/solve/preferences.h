#pragma once

#include <vector>

#include "features/placement/solve/attempt.h"

namespace muster::placement {

/// Places `pods` under the `required` bonds, with as many `wishes` met as can be, the smaller groups first
/// where there is a choice. Then each wish that was missed is widened a level at a time. `gave_up` is also
/// set beside a placement if a better one was not ruled out.
Attempt place_with_wishes(Board& board, const std::vector<int>& pods, const std::vector<Bond>& required,
                          std::vector<Bond> wishes);

}  // namespace muster::placement
