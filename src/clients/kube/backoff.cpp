#include "clients/kube/backoff.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>

#include "base/random.h"

namespace muster::kube {

Duration Backoff::next() {
  thread_local Random random(
      static_cast<uint64_t>(std::chrono::steady_clock::now().time_since_epoch().count()));
  last_ = std::clamp(last_ * 2, std::min(first_, longest_), longest_);
  return last_ - std::chrono::duration_cast<Duration>(last_ * random.uniform() / 4);
}

bool pause_for(Duration duration, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  const Duration bounded = std::min<Duration>(duration, std::chrono::years(1));
  std::condition_variable_any().wait_for(lock, stop, bounded, [] { return false; });
  return !stop.stop_requested();
}

}  // namespace muster::kube
