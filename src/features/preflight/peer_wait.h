#pragma once

#include <list>
#include <optional>

#include "features/preflight/gang_backend.h"

namespace muster::preflight {

/// The leader's wait for its peers, which ends when all have arrived or their time is up. Meanwhile it is a
/// backend that holds each job until the job's own nodes are here, and whose budget counts from that end.
class PeerWait final : public Backend {
 public:
  struct Terms {
    Time deadline;
    Duration budget;
    /// Asked twice a second: whether the gang is still the one that is being waited for. It may throw.
    std::function<bool()> goes_on;
    std::function<void(const std::string& line)> say;
  };

  PeerWait(GangBackend& gang, Terms terms) : gang_(gang), terms_(std::move(terms)) {}

  /// Returns when the wait has ended, or at `until`.
  void await(Time until = Time::max());
  bool is_open() const { return !closed_; }
  bool gang_has_changed() const { return changed_; }
  /// How much of the budget has gone.
  Duration spent() const;

  /// The testers; those that may yet come count as ready.
  Cluster inventory() override;
  /// Surveys those that are here.
  void open(const Strings& nodes, Cluster& cluster) override;
  std::vector<Invocation> describe(const Launch& launch) const override { return gang_.describe(launch); }
  void start(const Launch& launch) override;
  void stop(const std::string& job) override;
  std::vector<Event> wait(Time until) override;

 private:
  static constexpr Duration kLookAgain = std::chrono::milliseconds(500);

  void look_around();
  bool must_wait(const Launch& launch) const;

  GangBackend& gang_;
  Terms terms_;
  Time next_look_ = current_time() + kLookAgain;
  Time next_word_ = current_time() + std::chrono::seconds(5);
  std::optional<Time> closed_;
  bool changed_ = false;
  size_t tests_ended_ = 0;
  std::list<Launch> held_;
  std::vector<Event> unreported_;
};

}  // namespace muster::preflight
