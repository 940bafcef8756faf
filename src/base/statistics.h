#pragma once

#include <algorithm>
#include <cassert>
#include <cmath>
#include <numbers>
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

/// Those of `values` that are within `tolerance` of the better ones. `ratio` says how many times better one
/// is than another. There must be one.
inline std::vector<double> best_cluster(std::vector<double> values, double tolerance, auto ratio) {
  // One part in this many may be better built than the rest, or lucky, and condemns nobody.
  constexpr size_t kOneIn = 8;
  // A lead of this many tolerances is real, however few parts have it.
  constexpr double kGrossLead = 4;
  std::ranges::sort(values, [&](double a, double b) { return ratio(a, b) > 1; });
  double top = values[(values.size() - 1) / kOneIn];
  if (ratio(top, values[0]) < std::pow(1 - tolerance, kGrossLead)) top = values[0];
  std::erase_if(values, [&](double value) { return ratio(value, top) < 1 - tolerance; });
  return values;
}

/// The normal distribution's density at `distance` from its mean, and its share below that.
inline double normal_pdf(double distance, double spread) {
  const double z = distance / spread;
  return std::abs(z) > 9 ? 0 : std::exp(-z * z / 2) / (spread * std::sqrt(2 * std::numbers::pi));
}
inline double normal_cdf(double distance, double spread) {
  return std::erfc(-distance / (spread * std::numbers::sqrt2)) / 2;
}

}  // namespace muster
