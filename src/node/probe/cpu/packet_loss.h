#pragma once

#include <cstdint>
#include <optional>

namespace muster::probe {

/// What the open TCP sockets of this process have sent so far.
struct SegmentCounts {
  int64_t sent = 0;
  int64_t sent_again = 0;
};

SegmentCounts count_segments();

/// The share that had to be sent again, if it is great. TCP hides much of such a
/// loss from the figures where round trips are short.
std::optional<double> loss_between(const SegmentCounts& before, const SegmentCounts& after);

}  // namespace muster::probe
