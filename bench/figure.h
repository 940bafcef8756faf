#pragma once

#include <fmt/core.h>

#include <string_view>

namespace muster::bench {

/// Prints a row of bench/run's table, as figure.sh does, and returns whether the target is met. `relation` is
/// <, <= or >=.
inline bool figure(std::string_view what, double value, std::string_view relation, double target,
                   std::string_view baseline = "") {
  const bool met = relation == "<" ? value < target : relation == "<=" ? value <= target : value >= target;
  fmt::print("= {} | {:.4g} | {} {:g} | {} | {}\n", what, value, relation, target, met ? "met" : "MISSED",
             baseline);
  return met;
}

}  // namespace muster::bench
