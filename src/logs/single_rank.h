#pragma once

#include <algorithm>

#include "logs/metrics.h"
#include "logs/observation.h"

namespace muster {

inline constexpr const char* kSingleRankWords =
    "the benchmark ran as a single rank, so nothing crossed a link";

/// Whether it was a collective of one rank, which only copies within its device.
inline bool ran_as_single_rank(const Observation& seen) {
  return seen.ranks == 1 && std::ranges::any_of(seen.figures, [](const Figure& figure) {
           return figure.metric == kBusBandwidth && figure.value == 0;
         });
}

}  // namespace muster
