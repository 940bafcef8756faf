#pragma once

#include <functional>
#include <string>
#include <vector>

#include "clients/kube/informer.h"
#include "clients/kube/metrics.h"
#include "clients/kube/work_queue.h"

namespace muster::kube {

/// Brings the world in line with one object, which may be gone. It reads afresh and is idempotent. It returns
/// how soon it wants to run again unprompted, if at all; if it throws, it runs again with back-off.
using Reconcile = std::function<std::optional<Duration>(const Key& key)>;

/// A queue of keys, and the workers that reconcile them. One key is never reconciled twice at once.
class Controller {
 public:
  Controller(std::string name, Reconcile reconcile, int workers, Metrics& metrics);

  /// Reconciles each of the informer's objects when it changes.
  Controller& watch(Informer& informer);
  /// Reconciles the keys that `keys_of` gives for a changed object, as it was and as it is.
  Controller& watch(Informer& informer, std::function<std::vector<Key>(const Doc& object)> keys_of);
  /// From any thread.
  void enqueue(const Key& key, Duration delay = {}) { queue_.add(key, delay); }

  /// Works until `stop` is requested and every worker has returned.
  void run(const std::stop_token& stop);

 private:
  void work(const std::stop_token& stop);

  std::string name_;
  Reconcile reconcile_;
  int workers_;
  Metrics& metrics_;
  WorkQueue queue_;
};

}  // namespace muster::kube
