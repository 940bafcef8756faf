#pragma once

#include <memory>
#include <optional>
#include <string>

#include "clients/slurm/client.h"
#include "features/topology_sync/scheduler.h"
#include "model/cluster/topology/slurm_writer.h"

namespace muster::topology_sync {

/// Those of all partitions, once for each that they are in. Throws CouldNotTest.
Strings nodes_of_slurm(const slurm::Client& client);

struct SlurmFileSettings {
  /// Empty for the file beside slurm.conf that Slurm reads.
  std::string path;
  /// Unset for the form that Slurm is set up to read.
  std::optional<topology::SlurmForm> form;
  topology::SlurmStyle style;
  /// Unset to run no Slurm command, and only keep the file at `path`.
  std::optional<slurm::Client> client;
  /// The files that the topology comes from, none of which may be the one that is written.
  Strings source_paths;
};

/// Replaces Slurm's topology file atomically, and only if it differs; then has slurmctld read it, also after
/// a crash between the two. It never writes a form that Slurm's plugin would die of.
std::unique_ptr<SyncTarget> follow_in_slurm(SlurmFileSettings settings);

}  // namespace muster::topology_sync
