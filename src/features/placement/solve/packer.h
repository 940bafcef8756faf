#pragma once

#include <vector>

#include "features/placement/solve/board.h"

namespace muster::placement {

enum class PackingOrder {
  /// Keeps neighbouring ranks close.
  kByRank,
  /// Fits more where pods differ.
  kHardestFirst,
};

/// False only if the task cannot be done.
bool may_fit(Board& board, const Task& task);

/// Packs greedily, in time about proportional to the pods and the domains. Pieces go into the narrowest
/// domain that holds them all, and of those the fullest, which leaves large ones whole. If none does, the
/// roomiest are filled, and the rest goes into the fullest that holds it. On failure, which proves nothing,
/// the caller undoes the ledger.
bool pack_greedily(Board& board, const std::vector<Task>& tasks, PackingOrder order);

}  // namespace muster::placement
