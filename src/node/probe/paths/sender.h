#pragma once

#include <atomic>
#include <functional>
#include <span>
#include <vector>

#include "base/fd.h"
#include "base/flows.h"
#include "node/probe/paths/interfaces.h"
#include "node/probe/paths/packet.h"

namespace muster::probe {

/// The sending end of one flow.
class FlowSender {
 public:
  /// `header` gives the node and the flow. It sends nothing if the port is taken or no route leads there.
  FlowSender(const FlowOrder& given, const Interface& interface, PacketHeader header, int dscp);

  bool is_open() const { return static_cast<bool>(socket_); }
  /// Starts a phase.
  void begin(uint64_t token);
  /// The packets of this phase that left the host.
  int64_t sent() const { return static_cast<int64_t>(header_.sequence); }
  /// On the wire, with the headers of Ethernet, IP and UDP.
  double megabits(double packets_per_second) const;

  void send_light();
  /// Sends as fast as it can. Returns whether its own link held it back.
  bool burst(Duration time);
  /// Returns whether it kept up with the rate.
  bool pace(double packets_per_second, Duration time);

  /// Asks the router at that distance to answer.
  void trace(int ttl);
  /// Notes the answers in `result.hops`, which has an entry for each router.
  void read_answers();

  const FlowOrder order;
  FlowResult result;

 private:
  bool send(size_t bytes);

  Fd socket_;
  PacketHeader header_;
  int link_megabits_;
  int last_ttl_ = 0;
  /// As large as the path takes.
  std::vector<char> packet_;
};

/// Sends the flows of one NIC by turns, each until it has sent `packets(flow)` or `stop` is set.
void send_by_turns(std::span<FlowSender* const> flows,
                   const std::function<int64_t(const FlowSender&)>& packets, const std::atomic<bool>& stop);

/// Finds the hops of one NIC's flows.
void trace_flows(std::span<FlowSender* const> flows, Duration interval);

}  // namespace muster::probe
