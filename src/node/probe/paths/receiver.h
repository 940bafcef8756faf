#pragma once

#include <atomic>
#include <map>
#include <vector>

#include "base/fd.h"
#include "node/probe/paths/interfaces.h"
#include "node/probe/paths/packet.h"

namespace muster::probe {

/// Counts the flows that arrive at one address. It never answers.
class FlowReceiver {
 public:
  /// It receives nothing if the port is taken.
  explicit FlowReceiver(Ipv4 address);

  bool is_open() const { return static_cast<bool>(socket_); }
  Ipv4 address() const { return address_; }

  /// Receives until `senders_done` is set and the queues on the way have emptied.
  std::vector<Arrivals> receive(uint64_t token, const std::atomic<bool>& senders_done);

 private:
  struct Packet {
    uint64_t sequence = 0;
    int64_t arrived_ns = 0;
    /// It includes the difference between the two clocks.
    int64_t delay_ns = 0;
  };
  struct Stream {
    std::vector<Packet> packets;
    int routers = 0;
  };
  using Streams = std::map<std::pair<uint32_t, uint32_t>, Stream>;

  /// False once nothing is waiting.
  bool read_one(uint64_t token, Streams& streams);
  uint32_t host_drops() const;
  int64_t queue_us(uint32_t node, const std::vector<Packet>& packets) const;
  static double packet_rate(const std::vector<Packet>& packets);

  Ipv4 address_;
  Fd socket_;
  /// By sender.
  std::map<uint32_t, int64_t> least_delay_;
  /// Up to the end of the last phase.
  uint32_t drops_ = 0;
};

}  // namespace muster::probe
