#pragma once

#include <poll.h>

#include <functional>
#include <vector>

#include "base/units.h"

namespace muster {

/// One turn of an event loop: its owners say what they wait for, then `wait` runs the handlers.
/// A handler must not destroy what another handler of the same turn refers to.
class Poller {
 public:
  /// The handler also runs on an error or a hang-up. A negative descriptor is passed over.
  void on_readable(int fd, std::function<void()> handler) { add(fd, POLLIN, std::move(handler)); }
  void on_writable(int fd, std::function<void()> handler) { add(fd, POLLOUT, std::move(handler)); }
  void wake_by(Time time) { until_ = std::min(until_, time); }

  /// Returns when something is ready, the time has come, or an interrupt has arrived.
  void wait();

 private:
  void add(int fd, short events, std::function<void()> handler);

  std::vector<pollfd> watched_;
  std::vector<std::function<void()>> handlers_;
  Time until_ = Time::max();
};

/// From now on SIGINT, SIGTERM and SIGHUP only wake the Poller and set `interrupt_signal`, and SIGPIPE is
/// ignored. A second Ctrl-C ends the process at once.
void catch_interrupts();
/// The first signal that was caught, or 0.
int interrupt_signal();

/// As poll takes them, and at most a minute.
int milliseconds_until(Time limit);

}  // namespace muster
