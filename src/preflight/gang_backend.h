#pragma once

#include <optional>
#include <set>

#include "backend/common/agent_backend.h"
#include "backend/hosts/carrier.h"
#include "preflight/meeting.h"

namespace muster {

/// The key of a meeting's channels.
std::string secret_of(const Meeting& meeting);
/// HOST:PORT, with an IPv6 host in brackets.
std::string host_and_port(const std::string& host, int port);
/// Where the probe should be: beside this program.
std::string probe_beside_program();

/// The leader's backend. It starts nothing but its own agent: the gang's other processes are already running,
/// and connect as agents themselves.
class GangBackend final : public AgentBackend {
 public:
  /// Listens. Throws CouldNotTest.
  explicit GangBackend(const Meeting& meeting);

  /// Waits a little, and returns those that have not arrived. One that leaves again may come back.
  Strings await_arrivals(Time until);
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
  std::optional<Carrier> own_agent_;
  std::string own_fault_;
  std::set<std::string> working_;
};

}  // namespace muster
