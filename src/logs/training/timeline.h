#pragma once

#include <array>
#include <optional>

#include "logs/lines/timestamp.h"

namespace muster {

/// Puts readings of three clocks, which may be in different zones, on one line of time. The best clock that
/// a line has gives its time, and the others are set by it.
class Timeline {
 public:
  /// From best to worst: the program's own timestamp, the log collector's, and the reader's clock.
  using Readings = std::array<std::optional<LogTime>, 3>;

  /// Nothing if there is no reading.
  std::optional<double> place(const Readings& readings);

 private:
  std::array<std::optional<double>, 3> offsets_;
  std::optional<double> latest_;
};

}  // namespace muster
