#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace muster::placement {

/// By resource name. CPU counts thousandths, and all else whole units.
using Amounts = std::map<std::string, int64_t>;

/// Larger amounts are cut to this, so that sums do not overflow.
constexpr int64_t kLargestAmount = int64_t{1} << 56;

/// A Kubernetes quantity of `resource`, such as 500m, 1.5Gi or 2e3, rounded up. Throws InvalidInput.
int64_t parse_amount(std::string_view resource, std::string_view quantity);
/// What parse_amount reads back exactly.
std::string format_amount(std::string_view resource, int64_t amount);

void add_amounts(Amounts& total, const Amounts& more);

}  // namespace muster::placement
