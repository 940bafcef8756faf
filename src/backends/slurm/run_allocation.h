#pragma once

#include <map>
#include <optional>
#include <string>

#include "backends/slurm/scope.h"
#include "clients/slurm/allocation.h"
#include "clients/slurm/loan.h"
#include "run/engine/run.h"

namespace muster {

/// The nodes that a run holds: those of the job around it, or of an exclusive one of its own.
class RunAllocation {
 public:
  /// Waits in the queue for `nodes`, or for any `count` of them. A node that leaves service meanwhile is done
  /// without. Throws InvalidInput or CouldNotTest. Refers to its first three arguments.
  RunAllocation(const slurm::Client& client, const SlurmSettings& settings, const SlurmScope& scope,
                Strings nodes, std::optional<size_t> count = {});

  const slurm::JobInfo& job() const { return job_; }
  /// By node, the GPUs that the user's job holds. Empty for one of our own, whose steps get them all.
  const std::map<std::string, int>& gpus() const { return gpus_; }
  /// Why the job does not hold `node`. Empty if it does.
  std::string lacks(const std::string& node) const;
  const std::optional<Queueing>& queueing() const { return queueing_; }
  /// Other jobs may be running on its nodes.
  bool shares_nodes() const;
  /// No other job can be running anywhere in the cluster.
  bool holds_whole_cluster() const;
  slurm::Holding holding() const;

  /// Gives up a job of its own, and describes what Slurm did not confirm.
  Strings end();

 private:
  void borrow_drained(Strings& nodes);
  Strings salloc_flags(const Strings& nodes, std::optional<size_t> count) const;
  /// False if some of `nodes` can no longer be had, and have been taken out of it.
  bool wait_in_queue(Strings& nodes, bool needs_all);
  void note_reason(const slurm::JobInfo& job);
  void take_job(const std::optional<slurm::JobInfo>& job);

  const slurm::Client& client_;
  const SlurmSettings& settings_;
  const SlurmScope& scope_;
  Time asked_ = current_time();
  slurm::JobInfo job_;
  std::map<std::string, int> gpus_;
  std::map<std::string, std::string> dropped_;
  std::optional<Queueing> queueing_;
  /// It outlasts the job.
  std::optional<slurm::Loan> loan_;
  std::optional<slurm::Allocation> allocation_;
};

}  // namespace muster
