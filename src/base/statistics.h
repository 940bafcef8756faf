#pragma once

#include <algorithm>
#include <cassert>
#include <vector>

namespace muster {

/// Of an even number of values, halfway between the middle two. There must be one.
inline double median_of(std::vector<double> values) {
  assert(!values.empty());
  const auto upper = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, upper);
  return values.size() % 2 == 1 ? *upper : (*std::max_element(values.begin(), upper) + *upper) / 2;
}

/// The standard deviation of values that are normal but for some outliers.
inline double robust_deviation(std::vector<double> values) {
  const double median = median_of(values);
  for (double& value : values) value = value > median ? value - median : median - value;
  return 1.4826 * median_of(std::move(values));
}

}  // namespace muster
