#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <stop_token>

#include "clients/kube/backoff.h"
#include "clients/kube/kind.h"

namespace muster::kube {

/// Keys that wait for work, each at most once. A key is with one worker at a time; if it is added meanwhile,
/// it comes again. For any thread.
class WorkQueue {
 public:
  /// If the key waits already, the earlier time holds.
  void add(const Key& key, Duration delay = {});
  /// Blocks until a key is due. Nothing once `stop` is requested.
  std::optional<Key> take(const std::stop_token& stop);
  /// Ends the work on a key that was taken. After a failure it comes again, later each time.
  void done(const Key& key, bool failed);
  /// How many keys wait, due or not.
  size_t size() const;

 private:
  void schedule(const Key& key, Time due);

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  uint64_t changes_ = 0;
  std::map<Key, Time> due_;
  std::set<std::pair<Time, Key>> order_;
  std::set<Key> taken_;
  std::map<Key, Backoff> failures_;
};

}  // namespace muster::kube
