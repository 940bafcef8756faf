#include "node/probe/watchdog.h"

#include <thread>

namespace muster::probe {

Watchdog::Watchdog(std::function<void(const Failure&)> on_expiry) {
  std::thread([this, report = std::move(on_expiry)] {
    std::optional<Failure> expired;
    while (!(expired = find_expired())) std::this_thread::sleep_for(std::chrono::milliseconds(100));
    report(*expired);
  }).detach();
}

std::optional<Failure> Watchdog::find_expired() {
  const std::lock_guard lock(mutex_);
  const Time now = current_time();
  for (const Entry& entry : entries_) {
    if (now > entry.deadline) return *entry.failure;
  }
  return std::nullopt;
}

Watchdog::Guard::Guard(Watchdog& watchdog, Duration patience, const Failure& failure) : watchdog_(watchdog) {
  const std::lock_guard lock(watchdog_.mutex_);
  entry_ = watchdog_.entries_.insert(watchdog_.entries_.end(), {current_time() + patience, &failure});
}

Watchdog::Guard::~Guard() {
  const std::lock_guard lock(watchdog_.mutex_);
  watchdog_.entries_.erase(entry_);
}

}  // namespace muster::probe
