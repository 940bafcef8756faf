#pragma once

#include <vector>

#include "features/placement/solve/board.h"

namespace muster::placement {

enum class Searched { kFound, kImpossible, kGaveUp };

/// Tries every placement that the bounds leave open, up to exchanges of equal pieces, for at most `work`.
/// What it finds is on the ledger; otherwise the caller undoes that.
Searched search_exhaustively(Board& board, const std::vector<Task>& tasks, int64_t work);

}  // namespace muster::placement
