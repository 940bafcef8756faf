#include "features/placement/quantity.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/units.h"

namespace muster::placement {
int64_t parse_amount(std::string_view resource, std::string_view quantity) {
  const std::optional<double> number = parse_quantity(quantity);
  if (!number || *number < 0)
    throw InvalidInput("{}: '{}' is no quantity, such as 8, 500m or 16Gi", resource, quantity);
  const double amount =
      std::min(*number * (resource == "cpu" ? 1000 : 1), static_cast<double>(kLargestAmount));
  // 1.1 CPUs are 1100 thousandths, though the product in binary is a hair more.
  const double nearest = std::round(amount);
  return static_cast<int64_t>(std::abs(amount - nearest) <= amount * 1e-14 ? nearest : std::ceil(amount));
}

std::string format_amount(std::string_view resource, int64_t amount) {
  constexpr int64_t kMebibyte = 1 << 20;
  if (resource == "cpu")
    return amount % 1000 == 0 ? std::to_string(amount / 1000) : fmt::format("{}m", amount);
  return amount > 0 && amount % kMebibyte == 0 ? fmt::format("{}Mi", amount / kMebibyte)
                                               : std::to_string(amount);
}

void add_amounts(Amounts& total, const Amounts& more) {
  for (const auto& [resource, amount] : more)
    total[resource] = std::min(total[resource] + amount, kLargestAmount);
}

}  // namespace muster::placement
