#include "backends/sim/collective.h"

#include <cmath>

namespace muster::sim {
namespace {

/// RoCE v2 puts 82 bytes around 4,096 of payload, with Ethernet's preamble and gap.
constexpr double kPayloadShare = 4096.0 / (4096 + 82);
/// Two channels on each NIC, with NCCL's default buffer.
constexpr double kBytesInFlight = 2 * (4 << 20);
/// One way, with the cables. Round figures.
constexpr double kNicSeconds = 1e-6;
constexpr double kSwitchSeconds = 0.6e-6;
/// How much a node's time for one step varies, as a share. Estimate.
constexpr double kJitter = 0.012;

/// How many bytes the bus bandwidth counts for each that a NIC carries.
double bus_bytes_per_byte(const Wiring& wiring, const JobRequest& request) {
  const auto nodes = static_cast<double>(wiring.nodes);
  const double own = request.ranks_per_node;
  // Each rank sends all but its own node's shares, and the figure is for one rank.
  if (request.all_to_all && nodes > 1) return (nodes * own - 1) / ((nodes - 1) * own * own);
  // Between two nodes NCCL's tree sends the data once, where a ring sends it twice (nccl-tests, issue 196).
  return request.all_reduce && request.on_gpus && !request.ring && nodes == 2 ? (2 * own - 1) / own : 1;
}

}  // namespace

double network_bus_bandwidth(const Wiring& wiring, const JobRequest& request) {
  const double round_trip = 2 * (kNicSeconds + kSwitchSeconds * static_cast<double>(2 * wiring.tiers + 1));
  const double sending = kBytesInFlight / (wiring.nic_gbps * 1e9);
  // Each step waits for the slowest node, which lies this many deviations out.
  const double slowest = std::sqrt(2 * std::log(static_cast<double>(wiring.nodes)));
  const double busy = sending / (sending + round_trip) / (1 + kJitter * slowest);
  return wiring.nics * wiring.nic_gbps * kPayloadShare * busy * bus_bytes_per_byte(wiring, request);
}

}  // namespace muster::sim
