#pragma once

#include <map>
#include <string>
#include <string_view>

#include "clients/slurm/client.h"
#include "model/cluster/cluster.h"

namespace muster::slurm {

/// How the reason begins for which muster drains a node.
inline constexpr std::string_view kDrainMark = "muster: ";

/// A node as slurmctld sees it.
struct NodeInfo {
  std::string address;
  Strings partitions;
  /// As sinfo writes it, with its flags: "idle", "drained*".
  std::string state;
  /// Why it is drained or down.
  std::string reason;
  int cpus = 0;
  /// From its GRES.
  int gpus = 0;
  Strings features;

  /// Such as "~" for a node that is powered down.
  std::string flags() const { return state.substr(state.find_last_not_of("*~#!%$@^-+") + 1); }
  /// It runs no job. In a reservation, sinfo has other words for that.
  bool unused() const {
    return contains({"idle", "reserved", "maint", "drained"}, state.substr(0, state.size() - flags().size()));
  }
  bool drained() const { return state.starts_with("drain"); }
  bool responds() const { return !contains(state, "*"); }
  bool drained_by_muster() const { return drained() && reason.starts_with(kDrainMark); }
  /// Why no job can be given it, however long it waits. Empty if one can. A reservation does not count.
  std::string obstacle() const;
};

struct NodeTable {
  std::map<std::string, NodeInfo> nodes;
  /// Empty if there is none.
  std::string default_partition;

  Strings partitions() const;
};

/// Throws CouldNotTest.
NodeTable list_nodes(const Client& client);
/// Reads what list_nodes asks of sinfo. Throws CouldNotTest.
NodeTable parse_nodes(std::string_view output);

struct Reservation {
  std::string name;
  Strings nodes;
  bool active = false;
};

/// sinfo does not always show a node as reserved. Throws CouldNotTest.
std::vector<Reservation> list_reservations(const Client& client);

/// Features become the labels feature.slurm.muster.dev/NAME=true, and partitions likewise.
Node to_node(const std::string& name, const NodeInfo& info);

}  // namespace muster::slurm
