#include "clients/kube/work_queue.h"

#include <algorithm>

namespace muster::kube {

void WorkQueue::add(const Key& key, Duration delay) {
  const std::scoped_lock lock(mutex_);
  schedule(key, current_time() + std::min<Duration>(delay, std::chrono::years(1)));
}

void WorkQueue::schedule(const Key& key, Time due) {
  const auto [entry, is_new] = due_.try_emplace(key, due);
  if (!is_new && entry->second <= due) return;
  order_.erase({entry->second, key});
  entry->second = due;
  // A key that is with a worker gets its place in the order when that is done.
  if (!taken_.contains(key)) order_.emplace(due, key);
  ++changes_;
  changed_.notify_all();
}

std::optional<Key> WorkQueue::take(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    const Duration wait = order_.empty() ? std::chrono::hours(1) : order_.begin()->first - current_time();
    if (wait <= Duration::zero()) {
      Key key = order_.extract(order_.begin()).value().second;
      due_.erase(key);
      taken_.insert(key);
      return key;
    }
    changed_.wait_for(lock, stop, wait, [this, seen = changes_] { return changes_ != seen; });
  }
  return std::nullopt;
}

void WorkQueue::done(const Key& key, bool failed) {
  const std::scoped_lock lock(mutex_);
  taken_.erase(key);
  if (const auto again = due_.extract(key)) schedule(key, again.mapped());
  if (failed) {
    Backoff& backoff = failures_.try_emplace(key, Duration(50), std::chrono::seconds(30)).first->second;
    schedule(key, current_time() + backoff.next());
  } else {
    failures_.erase(key);
  }
}

size_t WorkQueue::size() const {
  const std::scoped_lock lock(mutex_);
  return due_.size();
}

}  // namespace muster::kube
