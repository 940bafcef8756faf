#pragma once

#include <optional>
#include <string>

#include "clients/slurm/client.h"
#include "features/nvlink/model/admission.h"

namespace muster::nvlink {

/// A job that was given nodes in several cliques, for PrologSlurmctld. What muster has to say stands at the
/// end of the job's AdminComment. Each method throws CouldNotTest.
class RefusedJob {
 public:
  /// `id` is SLURM_JOB_ID. Throws InvalidInput unless it is a number.
  RefusedJob(slurm::Client slurm, const std::string& id);

  /// Tells the job, and so an srun or salloc that waits for it.
  void tell(const std::string& why);

  /// Waits for Slurm to requeue the job, which it does for a batch job once the prolog has failed. False if
  /// the job has ended instead.
  bool await_requeue();
  /// Confines the requeued job to a clique that can hold it, by excluding all other nodes, or else holds it
  /// until its user releases it. `refused` are the nodes that it had. Returns what was done.
  std::string reroute(const CliqueMap& map, const Strings& refused);

 private:
  /// By squeue's names for -o and for -O.
  std::string field(const std::string& format) const;
  std::string long_field(const std::string& name) const;
  /// The nodes that the user had excluded, which are noted while muster has added to them.
  std::optional<Strings> noted_exclusions() const;
  Strings partition_nodes(const Strings& filter) const;
  void update(const std::string& note, const std::optional<Strings>& own, const Strings& settings) const;

  slurm::Client slurm_;
  /// As scontrol takes it: the plain id of an array's last task would mean the whole array.
  std::string id_;
};

}  // namespace muster::nvlink
