#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/ipv4.h"
#include "base/units.h"

// What muster asks of `muster-probe paths`, and what it answers. A flow is UDP from one NIC to another, whose
// source port decides its way through switches that hash.

namespace muster {

/// The variable that holds one node's orders.
inline constexpr const char* kFlowsVariable = "MUSTER_PROBE_FLOWS";
/// Where flows arrive, and their first source port. Both lie below the ephemeral range and Kubernetes'
/// NodePorts.
inline constexpr int kFlowPort = 24791;
inline constexpr int kFirstSourcePort = 25000;

enum class FlowMode : char {
  /// A few packets a millisecond, which disturb nobody.
  kLight = 'l',
  /// In its slot, a burst that measures its rate.
  kBurst = 'b',
  /// The burst, and then nine tenths of that rate, which measures its loss under load.
  kFull = 'f',
  /// Light, while a collective loads the network.
  kWatch = 'w',
};

struct FlowOrder {
  Ipv4 from = 0;
  Ipv4 to = 0;
  /// The receiver's rank in the job.
  int node = 0;
  int port = 0;
  FlowMode mode = FlowMode::kLight;
  /// Slots run one after another. For a light flow, its number of packets.
  int amount = 0;
};

struct FlowOrders {
  /// Between one NIC's packets with a small TTL, since switches limit their answers.
  Duration trace_interval{};
  /// How long a load lasts.
  Duration load_time{};
  /// The whole job's number of slots, and whether it has flows that watch.
  int slots = 0;
  bool watches = false;
  std::vector<FlowOrder> flows;
};

/// "INTERVAL LOAD SLOTS WATCHES;FROM TO NODE PORT MODE AMOUNT;...", with times in milliseconds.
std::string write_orders(const FlowOrders& orders);
/// Throws InvalidInput.
FlowOrders read_orders(std::string_view text);

struct FlowResult {
  Ipv4 from = 0;
  Ipv4 to = 0;
  int port = 0;
  FlowMode mode = FlowMode::kLight;
  /// Who answered for each router on the way; 0 where none did.
  std::vector<Ipv4> hops;
  /// What either host dropped by itself is not counted as lost.
  int64_t sent = 0;
  int64_t lost = 0;
  /// Those counts were taken under the load that the mode asks for.
  bool loaded = false;
  /// How much longer than the quickest packet those beside a loss took; with no loss, the median one.
  int64_t queue_us = 0;
  /// What arrived of the burst, and whether a link set that rate. Otherwise a CPU did, and the links can do
  /// more.
  double megabits = 0;
  bool limited = false;
};

/// One line of the probe's output, without its end.
std::string write_flow(const FlowResult& flow);
/// Reads the words after "# muster flow". False if they are no whole record.
bool read_flow(std::string_view words, FlowResult& flow);

}  // namespace muster
