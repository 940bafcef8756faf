#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "backends/sim/cabling.h"
#include "base/units.h"
#include "model/cluster/cluster.h"

namespace muster::sim {

enum class FaultKind {
  kSlowGpu,
  kHotGpu,
  kSlowNic,
  kSlowNvlink,
  kSwappedRails,
  kBadPair,
  kWeakUplink,
  kLossyUplink,
  kSlowRailLeaf,
  kCrash,
  kDeadNic,
  kHang,
  kWrongData,
  kNoLaunch,
  kMissingGpu,
  kBusyGpu,
  kDeadAgent,
};
constexpr auto names_of(FaultKind /*unused*/) {
  return std::to_array<std::string_view>({"slow-gpu", "hot-gpu", "slow-nic", "slow-nvlink", "swapped-rails",
                                          "bad-pair", "weak-uplink", "lossy-uplink", "slow-rail-leaf",
                                          "crash", "dead-nic", "hang", "wrong-data", "no-launch",
                                          "missing-gpu", "busy-gpu", "dead-agent"});
}

struct Fault {
  FaultKind kind = FaultKind::kSlowGpu;
  /// Either a node, or the switch whose uplink or rail is at fault.
  std::string node;
  std::string switch_name;
  /// The other node of a bad pair.
  std::string partner;
  /// The GPU or rail.
  int device = 0;
  /// The share of the healthy speed that is left.
  double factor = 0.5;
  /// The share of the runs through the part in which it shows.
  double chance = 1;
  size_t min_group_size = 1;
  /// Counted from the simulation's start.
  Duration after{};
};

/// A cluster as it really is, and as its inventory shows it.
struct ClusterDescription {
  uint64_t seed = 1;
  Cluster inventory;
  /// For each of the inventory's nodes, the switches above it, whether or not labels name them.
  std::vector<Strings> switches;
  /// By tier. A tier that is not listed is not oversubscribed.
  std::vector<double> oversubscription;
  /// NICs in each node; by default one for each GPU.
  std::optional<int> rails;
  double nic_gbps = 50;
  /// Standard deviations, as shares: from run to run, and from one healthy node to the next.
  double noise = 0.01;
  double node_spread = 0.003;
  /// The share of runs that crash or run slow with no fault behind it.
  double hiccups = 0;
  /// The share of runs across uplinks whose flows are hashed onto one cable, and the speed that those keep.
  double collisions = 0;
  double collision_factor = 0.75;
  std::vector<Fault> faults;
  /// Unset, a switch's uplink is one pipe.
  std::optional<Cabling> cabling;
};

/// Reads a SimulatedCluster, or any inventory as a healthy cluster. Empty text gives a small one. Throws
/// InvalidInput naming `source` and the line.
ClusterDescription read_description(std::string_view text, std::string_view source);

/// Whether an inventory is a SimulatedCluster, and not a list of nodes that mentions one.
bool names_simulated_cluster(std::string_view text);

}  // namespace muster::sim
