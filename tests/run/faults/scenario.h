#pragma once

#include <map>
#include <set>
#include <string>

#include "backends/common/forwarding_backend.h"
#include "run/engine/journal.h"

namespace muster::test {

/// A small cluster, a Certification and what goes wrong, all drawn from a seed.
struct Scenario {
  explicit Scenario(uint64_t seed);
  Run plan() const;

  uint64_t seed;
  std::string cluster;
  std::string manifest;
  /// The nodes and switches with a fault of their own.
  std::set<std::string> faulty;
  /// The nodes that spoil every job, and those that spoil the jobs that use the network.
  std::set<std::string> spoilers;
  std::set<std::string> bad_nics;
  /// Those of them with a slow GPU.
  std::set<std::string> only_slow;
  std::set<std::string> slow_leaves;
  std::set<std::string> lossy_uplinks;
  /// The share of launches that fail for no node's fault.
  double launch_failures = 0;
  /// It is lost in the first job that it takes part in from this round on.
  std::string doomed;
  int doomed_round = 0;
};

/// The simulator, with the scenario's failed launches and lost node. What befalls a job depends on its name
/// alone, so a resumed run meets the same world.
class TroubledBackend final : public ForwardingBackend {
 public:
  explicit TroubledBackend(const Scenario& scenario);

  void start(const Launch& launch) override;
  std::vector<Event> wait(Time until) override;

  std::set<std::string> running;
  /// Called before each launch.
  std::function<void(const Launch&)> on_start;

 private:
  const Scenario& scenario_;
  std::vector<Event> injected_;
};

/// Holds only what it was told had changed, in the stored form.
class MemoryJournal final : public Journal {
 public:
  struct Crash {};

  explicit MemoryJournal(const Run& run) : stored(run) {}
  /// Throws Crash instead of the write of that number, which nothing in muster catches.
  void record(const Run& run, const Changes& changes) override;
  void append_log(const std::string& /*job*/, std::string_view /*text*/) override {}

  Run stored;
  int writes = 0;
  int crash_at = -1;
};

}  // namespace muster::test
