#pragma once

#include <vector>

#include "run/plan/diagnosis/round.h"

namespace muster::diagnosis {

/// If the node is at fault, how likely it is that a group of `size` is large enough to show it.
double chance_of_showing(const Case& one, int size);

/// The size of group in which the node is likeliest to fail again.
int size_needed(const Case& one);

/// For nodes whose fault needs a large group, of which there can be only so many. The `suspects` can all
/// reach each other on `path`, and come likeliest first.
void retest_in_large_groups(Round& round, Path path, const std::vector<const Case*>& suspects);

}  // namespace muster::diagnosis
