#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

#include "backends/kubernetes/pod_watch.h"

namespace muster::kubernetes {

/// Whether a call that has been failing since `since` is worth making again. A server that has just started
/// refuses everyone until it has read who may do what.
bool may_pass(const kube::ApiError& error, Time since);

/// How the writes of one batch Job are going. For any thread.
class WriteTally {
 public:
  explicit WriteTally(std::string job) : job_(std::move(job)) {}

  struct State {
    int pending = 0;
    /// The first call that the server refused.
    std::string refusal;
    /// Why a call is being tried again.
    std::string hindrance;
    bool cancelled = false;
  };
  State state() const;
  /// Writes that have not succeeded yet are dropped.
  void cancel();

 private:
  friend class WriteQueue;

  std::string job_;
  mutable std::mutex mutex_;
  State state_;
  std::optional<Time> hindered_since_;
};

/// Makes a run's writes on a few threads, so that its own never waits for the API server, and the server
/// never has more than a few of them at once.
class WriteQueue {
 public:
  /// It must be idempotent.
  using ApiWrite = std::function<void(const kube::Client& client)>;

  /// Refers to `wakeups`, where a job's name is posted as each of its writes ends.
  WriteQueue(kube::Client client, Wakeups& wakeups);

  /// Tries it until the server has taken or refused it.
  void run(const std::shared_ptr<WriteTally>& tally, ApiWrite write);
  /// Drops those that wait, and returns when none is under way. It takes no more.
  void stop() { workers_.clear(); }

 private:
  void work(const std::stop_token& stop);

  kube::Client client_;
  Wakeups& wakeups_;
  std::mutex mutex_;
  std::condition_variable_any added_;
  std::deque<std::pair<std::shared_ptr<WriteTally>, ApiWrite>> waiting_;
  std::vector<std::jthread> workers_;
};

}  // namespace muster::kubernetes
