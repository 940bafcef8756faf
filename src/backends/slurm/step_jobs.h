#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "backends/common/process_group.h"
#include "clients/slurm/step.h"

namespace muster {

/// Jobs that are Slurm steps, one for each.
class StepJobs {
 public:
  /// Where tasks `stand_alone`, one that is killed points at its node. MPI's ranks abort over each other's
  /// faults.
  void start(const std::string& job, slurm::StepSpec spec, bool stand_alone);
  /// Does nothing for a job that is not here.
  void stop(const std::string& job);

  void watch(Poller& poller);
  /// Call after each turn of the poller.
  void collect(std::vector<Event>& events);

  /// Ends what is left, and gives the ids of the steps whose end srun did not see.
  Strings close();

 private:
  struct Running {
    /// Its members are the tasks, and last srun.
    ProcessGroup gang;
    /// Each node's first task.
    std::map<std::string, size_t> first_tasks;
    std::optional<slurm::Step> step;
    bool imports_image = false;
    bool blocked = false;
  };
  void finish(Running& running);

  std::map<std::string, Running> jobs_;
  Strings abandoned_;
};

}  // namespace muster
