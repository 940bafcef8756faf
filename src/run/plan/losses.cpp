#include "run/plan/losses.h"

#include <algorithm>

namespace muster {

std::vector<bool> lost_together(std::span<const Loss> losses, size_t node_count) {
  // A closed connection is noticed at once and silence only after a timeout, so "at once" must span both.
  constexpr Duration kAtOnce = std::chrono::seconds(60);
  const ptrdiff_t many = node_count <= 4 ? 2 : 3;
  std::vector<bool> together;
  for (const Loss& loss : losses) {
    const auto first = std::ranges::lower_bound(losses, loss.time - kAtOnce, {}, &Loss::time);
    const auto last = std::ranges::upper_bound(losses, loss.time + kAtOnce, {}, &Loss::time);
    together.push_back(last - first >= many);
  }
  return together;
}

}  // namespace muster
