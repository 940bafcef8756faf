#pragma once

#include <cstdint>

namespace muster::probe {

/// The start of each datagram of a flow. The rest is padding.
struct PacketHeader {
  /// New for each phase of a job, so that late and foreign packets count for nothing.
  uint64_t token = 0;
  /// The sender's rank, and the flow's place in its orders.
  uint32_t node = 0;
  uint32_t flow = 0;
  /// In a trace, the TTL.
  uint64_t sequence = 0;
  /// By the sender's wall clock, which the kernel's time stamps use too.
  int64_t sent_ns = 0;
};

/// What a packet starts with, from which the receiver tells how many routers it has passed.
constexpr int kFlowTtl = 64;

/// What one flow's packets of one phase came to.
struct Arrivals {
  uint32_t node = 0;
  uint32_t flow = 0;
  int64_t packets = 0;
  /// What the receiving host dropped meanwhile, of any flow.
  int64_t dropped = 0;
  int routers = 0;
  int64_t queue_us = 0;
  double packets_per_second = 0;
};

}  // namespace muster::probe
