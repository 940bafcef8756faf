#pragma once

#include <algorithm>
#include <cstddef>

namespace muster {

/// How many of a cluster's nodes `percent` is, rounded down; but a share above zero is at least one.
inline size_t share_of(size_t nodes, double percent) {
  return percent <= 0 ? 0
                      : std::max<size_t>(1, static_cast<size_t>(static_cast<double>(nodes) * percent / 100));
}

}  // namespace muster
