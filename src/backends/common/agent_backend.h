#pragma once

#include <string>

#include "backends/common/session.h"

namespace muster {

/// A backend that keeps one resident agent on each node, and runs the probe's tests through them. How the
/// agents get there, and how other workloads run, is left to its subclass.
class AgentBackend : public Backend {
 public:
  Strings doubts_about(const Cohort& cohort, const Command& command) const override;

 protected:
  /// How long an agent may take to start, or to list its GPUs.
  static constexpr Duration kOpeningPatience = std::chrono::seconds(60);

  explicit AgentBackend(Duration agent_timeout, std::string secret = make_secret())
      : session_(agent_timeout, std::move(secret)) {}

  Session& session() { return session_; }
  const Session& session() const { return session_; }
  /// Set for workloads unless they set them themselves.
  virtual Environment default_variables() const = 0;

  Invocation describe_probe(const Command& command) const;
  /// Starts a test of the probe's, or ends any job that has lost a node. False if the launch is neither.
  bool start_through_agents(const Launch& launch);

  /// For `open`: one `wait`, after which the nodes that were lost are not ready in `cluster`. Throws
  /// CouldNotTest on an interrupt.
  std::vector<Event> wait_while_opening(Time until, Cluster& cluster);
  /// For `open`: asks each of `nodes` that has an agent what GPUs it has.
  void survey(const Strings& nodes, Cluster& cluster);

 private:
  ProgramRequest probe_request(const Command& command) const;

  Session session_;
};

}  // namespace muster
