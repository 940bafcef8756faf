#pragma once

#include <optional>
#include <set>

#include "backends/common/agent_backend.h"
#include "backends/hosts/agent_launcher.h"
#include "features/preflight/meeting.h"

namespace muster::preflight {

/// The key of a meeting's channels.
std::string secret_of(const Meeting& meeting);
/// Where the probe should be: beside this program.
std::string probe_beside_program();

/// The leader's backend. It starts nothing but its own agent: the gang's other processes are already running,
/// and connect as agents themselves.
class GangBackend final : public AgentBackend {
 public:
  /// Listens. Throws CouldNotTest.
  explicit GangBackend(const Meeting& meeting);

  /// Those that have not arrived. One that leaves again may come back, until `stop_waiting`.
  Strings missing() const;
  bool is_missing(const std::string& name) const;
  void stop_waiting() { waited_ = current_time() - opened_; }
  /// By name, of those that have arrived.
  std::map<std::string, Doc> greetings();
  /// Hands `parting` to one process, and waits until it has left.
  void let_go(const std::string& name, const std::string& parting);
  /// The same for all.
  void let_all_go(const std::string& parting);

  /// The testers; those that are missing are not ready.
  Cluster inventory() override;
  void open(const Strings& nodes, Cluster& cluster) override;
  std::vector<Invocation> describe(const Launch& launch) const override {
    return {describe_probe(*launch.command)};
  }
  void start(const Launch& launch) override { start_through_agents(launch); }
  void stop(const std::string& job) override { session().stop(job); }
  std::vector<Event> wait(Time until) override;

 private:
  /// The probe runs in each member's own environment.
  Environment default_variables() const override { return {}; }
  std::vector<Event> turn(Time until);
  void await_departure(const Strings& names);

  Meeting meeting_;
  Strings everyone_;
  Time opened_ = current_time();
  std::optional<Duration> waited_;
  std::optional<AgentLauncher> own_agent_;
  /// By name, why an agent has gone for good.
  std::map<std::string, std::string> faults_;
  std::set<std::string> working_;
};

}  // namespace muster::preflight
