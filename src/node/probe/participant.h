#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <set>

#include "node/probe/link.h"
#include "node/probe/options.h"
#include "node/probe/place.h"
#include "node/probe/records.h"
#include "node/probe/watchdog.h"

namespace muster::probe {

/// This process's part in one test, shared by all its threads. A test ends through finish() or fail(),
/// which end the process without unwinding: other threads may be stuck in a driver for good.
class Participant {
 public:
  Participant(Options given_options, Place given_place);

  /// Finds the other nodes, if the test needs them. Throws Failure.
  void join_group();
  ControlChannel& link() { return *link_; }

  /// Marks the end of set-up, where the crash and hang drills strike.
  void begin_work();

  /// Notes wrong data, which fails the test and does not end it. Printed once for each device and cause.
  void report(const Failure& failure);
  /// Fails the test for what another node has reported.
  void note_failed_check() { passed_ = false; }

  /// Runs `work`, and fails the node with whatever it throws.
  void guarded(const std::function<void()>& work);
  /// Runs work(0) to work(count - 1), guarded, each on a thread, and waits for them.
  void in_parallel(int count, const std::function<void(int)>& work);

  [[noreturn]] void fail(const Failure& failure);
  [[noreturn]] void finish();
  bool passed() const { return passed_; }
  /// In place of finish(), for a test that passed: it returns once this node has a place in the next group.
  void finish_and_stay();

  const Options options;
  /// These two change only between tests.
  Place place;
  Records records;
  Watchdog watchdog;

 private:
  [[noreturn]] void end(const std::optional<Failure>& failure);

  std::unique_ptr<ControlChannel> link_;
  std::atomic<bool> passed_ = true;
  /// Whoever ends the process keeps it.
  std::mutex mutex_;
  std::set<std::pair<std::string, Cause>> reported_;
};

}  // namespace muster::probe
