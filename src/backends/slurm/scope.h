#pragma once

#include <map>
#include <optional>
#include <string>

#include "clients/slurm/jobs.h"
#include "clients/slurm/topologies.h"
#include "run/prepare/backend_config.h"

namespace muster {

/// The part of a Slurm cluster that a run may use.
class SlurmScope {
 public:
  /// Asks Slurm. Throws InvalidInput for a partition or reservation that it does not have, and CouldNotTest.
  SlurmScope(const slurm::Client& client, const BackendConfig& config);

  const slurm::NodeTable& table() const { return table_; }
  const slurm::Topologies& topologies() const { return topologies_; }
  /// The job that muster runs in, unless it is to have one of its own.
  const std::optional<slurm::JobInfo>& job() const { return job_; }

  /// The nodes that the user listed, or else all those of the job, the reservation or the partition, with
  /// their topology. Throws InvalidInput or CouldNotTest.
  Cluster cluster() const;
  /// Why the run cannot have `node`. Empty if it can.
  std::string obstacle(const std::string& node) const;
  /// Whether `node` is out of service only because muster drained it, and the run may test it again.
  bool may_borrow(const std::string& node) const;
  /// One that holds all of `nodes`. Throws InvalidInput.
  std::string partition_of(const Strings& nodes) const;

 private:
  void read_reservations();
  Strings unlisted_nodes() const;
  Cluster described_nodes() const;

  const slurm::Client& client_;
  const BackendConfig& config_;
  slurm::NodeTable table_;
  slurm::Topologies topologies_;
  std::optional<slurm::JobInfo> job_;
  /// The nodes of the job or the reservation, sorted.
  std::optional<Strings> fenced_;
  /// By node, the reservation that it is in now.
  std::map<std::string, std::string> reserved_;
};

}  // namespace muster
