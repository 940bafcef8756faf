#pragma once

#include <optional>
#include <vector>

#include "features/placement/solve/board.h"

namespace muster::placement {

/// Some pods must lie within one domain at `depth`.
struct Bond {
  const std::vector<int>* pods = nullptr;
  int depth = 0;
  bool exclusive = false;
};

/// Nests the bonds over `pods`, which are to be placed and ascend, and over those that run already. Groups
/// that overlap lie in one domain at the broader of their depths, so bonds that cross, as those of ep and pp
/// do, nest too. Pieces come in the order of their pods, and tasks with the narrowest domain first. Nothing
/// if the bonds contradict each other or the running pods.
std::optional<std::vector<Task>> bundle(Board& board, const std::vector<int>& pods,
                                        const std::vector<Bond>& bonds);

}  // namespace muster::placement
