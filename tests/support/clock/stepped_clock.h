#pragma once

#include <chrono>

namespace muster::test {

/// While it lives, this process sees a system clock that has been set forward by `step`.
class SteppedClock {
 public:
  explicit SteppedClock(std::chrono::seconds step);
  ~SteppedClock();
  SteppedClock(const SteppedClock&) = delete;
  SteppedClock& operator=(const SteppedClock&) = delete;
};

}  // namespace muster::test
