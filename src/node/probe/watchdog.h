#pragma once

#include <functional>
#include <list>
#include <mutex>

#include "base/units.h"
#include "node/probe/failure.h"

namespace muster::probe {

/// Bounds calls into libraries that can block for ever. It lives until the process ends.
class Watchdog {
  struct Entry {
    Time deadline;
    const Failure* failure;
  };

 public:
  /// `on_expiry` is called on the watchdog's thread.
  explicit Watchdog(std::function<void(const Failure&)> on_expiry);

  /// If it lives longer than `patience`, `failure` is reported, which must outlive it. Cheap enough to
  /// stand around every timed operation.
  class Guard {
   public:
    Guard(Watchdog& watchdog, Duration patience, const Failure& failure);
    Guard(Watchdog& watchdog, Duration patience, Failure&& failure) = delete;
    ~Guard();
    Guard(const Guard&) = delete;
    Guard& operator=(const Guard&) = delete;

   private:
    Watchdog& watchdog_;
    std::list<Entry>::iterator entry_;
  };

 private:
  std::optional<Failure> find_expired();

  std::mutex mutex_;
  std::list<Entry> entries_;
};

}  // namespace muster::probe
