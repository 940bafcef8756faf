#pragma once

#include <stop_token>

#include "base/units.h"

namespace muster::kube {

/// Delays that double up to a limit, each shortened at random by up to a quarter.
class Backoff {
 public:
  explicit Backoff(Duration first = Duration(100), Duration longest = std::chrono::seconds(5))
      : first_(first), longest_(longest) {}

  Duration next();
  void reset() { last_ = {}; }

 private:
  Duration first_;
  Duration longest_;
  Duration last_{};
};

/// Sleeps. False, at once, if `stop` is requested.
bool pause_for(Duration duration, const std::stop_token& stop);

}  // namespace muster::kube
