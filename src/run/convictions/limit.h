#pragma once

#include <cstddef>
#include <string_view>

namespace muster {

/// How many of a cluster's nodes `percent` is, rounded down; but a share above zero is at least one.
size_t share_of(size_t nodes, double percent);

/// "10%" or "10". Throws InvalidInput naming `flag`.
double parse_percent(std::string_view text, std::string_view flag);

}  // namespace muster
