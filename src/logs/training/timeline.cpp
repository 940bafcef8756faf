#include "logs/training/timeline.h"

#include <algorithm>

namespace muster {

std::optional<double> Timeline::place(const Readings& readings) {
  if (std::ranges::none_of(readings, [](const auto& reading) { return reading.has_value(); })) return {};
  std::optional<double> time;
  for (size_t i = 0; i < readings.size() && !time; ++i) {
    if (readings[i] && offsets_[i]) time = *readings[i] + *offsets_[i];
  }
  // Clocks that have never been read together: take it that no time has passed.
  if (!time) time = latest_.value_or(0);
  // A line that arrives late says nothing of how the clocks stand.
  const bool late = latest_ && *time < *latest_;
  for (size_t i = 0; i < readings.size(); ++i) {
    if (readings[i] && !(late && offsets_[i])) offsets_[i] = *time - *readings[i];
  }
  if (!late) latest_ = time;
  return time;
}

}  // namespace muster
