#pragma once

#include <optional>
#include <string>

#include "base/text.h"
#include "base/units.h"
#include "model/scheduling/backends.h"
#include "node/agent/rules.h"

namespace muster {

/// What `--backend slurm` asks Slurm for. Empty values leave the choice to Slurm.
struct SlurmSettings {
  std::string partition;
  std::string account;
  std::string reservation;
  std::string qos;
  std::optional<Duration> time_limit;
  std::optional<Duration> queue_timeout;
  /// How long slurmctld may be away.
  Duration patience = std::chrono::seconds(60);
  Strings salloc_args;
  Strings srun_args;
  std::string mpi;
  /// Every step runs in it, the agents' too.
  std::string container_image;
  std::string container_mounts;
  /// Workloads run in the images that they name.
  bool pyxis = false;
  /// Allocate anew, even from inside a job.
  bool own_job = false;
  /// Take only idle nodes, and give them up to any job that waits for them.
  bool when_idle = false;

  static void fields(auto& self, auto&& field) {
    field("partition", self.partition);
    field("account", self.account);
    field("reservation", self.reservation);
    field("qos", self.qos);
    field("timeLimitMs", self.time_limit);
    field("queueTimeoutMs", self.queue_timeout);
    field("patienceMs", self.patience);
    field("sallocArgs", self.salloc_args);
    field("srunArgs", self.srun_args);
    field("mpi", self.mpi);
    field("containerImage", self.container_image);
    field("containerMounts", self.container_mounts);
    field("pyxis", self.pyxis);
    field("ownJob", self.own_job);
    field("whenIdle", self.when_idle);
  }
};

/// All that it takes to make a backend. It is journalled, so that a run resumes on the same one.
struct BackendConfig {
  std::string name = "local";
  /// The inventory's content, and what messages call it. Only the simulator's is needed again on resuming.
  std::string inventory;
  std::string inventory_source;
  /// Set if the inventory is a file, which can be watched.
  std::string inventory_path;

  int local_nodes = 4;
  Strings launcher;
  Strings ssh = {"ssh"};
  /// Where hosts keep their copy of the probe for the run; empty is their temporary folder.
  std::string remote_dir;
  /// Holds the probe, if not the one beside muster.
  std::string probe_dir;
  Duration agent_timeout = kAgentTimeout;
  /// Read the nodes' error counters around each job.
  bool counters = false;
  SlurmSettings slurm;
  /// Set if convicted nodes are to be drained in Slurm: the largest share of its nodes, in percent.
  std::optional<double> drain_percent;

  BackendTraits traits() const { return backend_traits(name); }

  static void fields(auto& self, auto&& field) {
    field("name", self.name);
    field("inventory", self.inventory);
    field("inventorySource", self.inventory_source);
    field("inventoryPath", self.inventory_path);
    field("localNodes", self.local_nodes);
    field("launcher", self.launcher);
    field("ssh", self.ssh);
    field("remoteDir", self.remote_dir);
    field("probeDir", self.probe_dir);
    field("agentTimeoutMs", self.agent_timeout);
    field("counters", self.counters);
    field("slurm", self.slurm);
    field("drainPercent", self.drain_percent);
  }
};

}  // namespace muster
