#pragma once

#include <optional>

#include "features/preflight/peer_wait.h"

namespace muster::preflight {

/// The leader's work: it surveys the members, plans their checks and runs them. It refers to its arguments.
class GangCheck {
 public:
  GangCheck(const Meeting& meeting, const PreflightSettings& settings, GangBackend& gang,
            std::function<void(const std::string& line)> say)
      : meeting_(meeting), settings_(settings), gang_(gang), say_(std::move(say)) {}

  /// While peers are awaited: runs each node's check and each group as soon as its own members are here.
  void begin_early(PeerWait& peer_wait);
  /// Once the wait is over: runs all that is left, in the budget that is left. Throws InvalidInput or
  /// CouldNotTest.
  PreflightResult finish(Duration spent);

 private:
  struct Plan {
    Run run;
    /// The real node of each name.
    std::map<std::string, std::string> hosts;
    int ranks = 0;
  };

  Plan plan(Backend& backend) const;

  const Meeting& meeting_;
  const PreflightSettings& settings_;
  GangBackend& gang_;
  std::function<void(const std::string& line)> say_;
  std::optional<Workflow> head_start_;
};

}  // namespace muster::preflight
