#pragma once

#include <algorithm>
#include <chrono>
#include <optional>

namespace muster::probe {

/// Notices a transfer that stood still and went on, as over a link that flaps. A figure covers only the timed
/// operations of one size, so most such stalls would leave no mark on it.
class StallWatch {
 public:
  using Seconds = std::chrono::duration<double>;

  // Each returns the length of the first stall, once that is known, and nothing from then on.

  std::optional<Seconds> note_operation(size_t count, Seconds took) {
    if (count != count_) {
      count_ = count;
      fastest_ = slowest_ = took;
    }
    fastest_ = std::min(fastest_, took);
    return note_barrier(took);
  }

  std::optional<Seconds> note_barrier(Seconds took) {
    // TCP gets this far only when it has lost the same segment three times: 0.2 + 0.4 + 0.8 s.
    constexpr Seconds kShortestStall{1.4};
    slowest_ = std::max(slowest_, took);
    if (reported_ || count_ == 0 || slowest_ < 2 * fastest_ + kShortestStall) return std::nullopt;
    reported_ = true;
    return slowest_ - fastest_;
  }

 private:
  /// Of the operations of the present size.
  size_t count_ = 0;
  Seconds fastest_{};
  Seconds slowest_{};
  bool reported_ = false;
};

}  // namespace muster::probe
