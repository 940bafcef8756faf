#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>

#include "backends/common/session.h"
#include "backends/slurm/step_specs.h"
#include "clients/slurm/step.h"
#include "run/prepare/backend_config.h"

namespace muster {

/// The one step in which a job's agents run.
class AgentsStep {
 public:
  /// One turn of the backend's loop, which calls `watch` and `collect`.
  using Turn = std::function<void(Time until)>;

  /// Refers to its arguments.
  AgentsStep(const slurm::Client& client, const BackendConfig& config, Session& session)
      : client_(client), config_(config), session_(session) {}

  /// Returns when each of `nodes` is ready in the session, or lost. Throws CouldNotTest if no task starts.
  void start(const StepJob& job, Strings nodes, const Turn& turn);

  void watch(Poller& poller);
  /// Call after each turn of the poller, before the session's.
  void collect();

  /// Dismisses the agents, and gives the nodes of those that did not confirm it.
  Strings dismiss(const Turn& turn);
  /// Gives up srun. Returns the step's id if some of it may remain, otherwise nothing.
  std::string close();

 private:
  int listen();
  /// The nodes that keep the step from starting, each with the cause.
  std::map<std::string, std::string> await_tasks(const Strings& nodes, const Turn& turn);

  const slurm::Client& client_;
  const BackendConfig& config_;
  Session& session_;
  std::optional<slurm::Step> step_;
  /// The nodes whose task has been given its input, and has not ended.
  std::set<std::string> running_;
};

}  // namespace muster
