#include "features/placement/solve/attempt.h"

#include <algorithm>

#include "features/placement/solve/packer.h"
#include "features/placement/solve/search.h"

namespace muster::placement {
namespace {

Searched try_tasks(Board& board, const std::vector<Task>& tasks, int64_t search_work) {
  const auto claims = [&](const Task& task) { return !task.claimed || board.ledger.claim(task.domain); };
  const auto hopeful = [&](const Task& task) { return may_fit(board, task); };
  if (!std::ranges::all_of(tasks, claims) || !std::ranges::all_of(tasks, hopeful))
    return Searched::kImpossible;
  const size_t mark = board.ledger.mark();
  for (const PackingOrder order : {PackingOrder::kByRank, PackingOrder::kHardestFirst}) {
    if (pack_greedily(board, tasks, order)) return Searched::kFound;
    board.ledger.undo_to(mark);
  }
  return search_exhaustively(board, tasks, search_work);
}

}  // namespace

Solution attempt(Board& board, const std::vector<int>& pods, const std::vector<Bond>& bonds,
                 int64_t search_work) {
  const auto tasks = bundle(board, pods, bonds);
  if (!tasks) return {};
  const Searched outcome = try_tasks(board, *tasks, search_work);
  Solution result{.gave_up = outcome == Searched::kGaveUp};
  if (outcome == Searched::kFound) result.nodes = board.ledger.node_of_pod();
  board.ledger.undo_to(0);
  return result;
}

size_t most_that_fit(Board& board, const std::vector<int>& pods, const std::vector<Bond>& bonds) {
  ptrdiff_t fitting = 0;
  for (ptrdiff_t too_many = std::ssize(pods); fitting + 1 < too_many;) {
    const ptrdiff_t middle = (fitting + too_many) / 2;
    const bool fits =
        attempt(board, {pods.begin(), pods.begin() + middle}, bonds, kBriefSearch).nodes.has_value();
    (fits ? fitting : too_many) = middle;
  }
  return fitting;
}

}  // namespace muster::placement
