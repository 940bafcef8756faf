#include "place/quantity.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/error.h"
#include "base/text.h"

namespace muster::placement {
namespace {

constexpr std::array<std::pair<std::string_view, double>, 15> kQuantitySuffixes = {{{"Ki", 0x1p10},
                                                                                    {"Mi", 0x1p20},
                                                                                    {"Gi", 0x1p30},
                                                                                    {"Ti", 0x1p40},
                                                                                    {"Pi", 0x1p50},
                                                                                    {"Ei", 0x1p60},
                                                                                    {"n", 1e-9},
                                                                                    {"u", 1e-6},
                                                                                    {"m", 1e-3},
                                                                                    {"k", 1e3},
                                                                                    {"M", 1e6},
                                                                                    {"G", 1e9},
                                                                                    {"T", 1e12},
                                                                                    {"P", 1e15},
                                                                                    {"E", 1e18}}};

}  // namespace

int64_t parse_amount(std::string_view resource, std::string_view quantity) {
  std::string_view digits = trim(quantity);
  double scale = resource == "cpu" ? 1000 : 1;
  for (const auto& [suffix, factor] : kQuantitySuffixes) {
    if (!digits.ends_with(suffix)) continue;
    digits.remove_suffix(suffix.size());
    scale *= factor;
    break;
  }
  if (digits.starts_with('+')) digits.remove_prefix(1);
  const std::optional<double> number = parse_double(digits);
  if (!number || *number < 0)
    throw InvalidInput(fmt::format("{}: '{}' is no quantity, such as 8, 500m or 16Gi", resource, quantity));
  const double amount = std::min(*number * scale, static_cast<double>(kLargestAmount));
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
