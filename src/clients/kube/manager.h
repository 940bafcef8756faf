#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <string>

#include "base/text.h"
#include "clients/kube/access.h"
#include "clients/kube/controller.h"

namespace muster::kube {

struct ManagerSettings {
  /// The API groups under which muster's kinds are served, muster.dev first.
  Strings groups;
  /// The one namespace to act in; empty for all.
  std::string watched_namespace;
  /// The Lease to hold, in the client's namespace. Empty to act without one.
  std::string lease;
  Duration lease_duration = std::chrono::seconds(15);
  /// Where /healthz, /readyz and /metrics are served, as HOST:PORT. Empty for nowhere.
  std::string listen;
  /// Holds the bearer token that /metrics asks for. Empty if it asks for none.
  std::string metrics_token_file;
};

/// What the operator's controllers share. They are all added, from one thread, before `run`.
class Manager {
 public:
  using Task = std::function<void(const std::stop_token& stop)>;

  Manager(const Client& client, ManagerSettings settings);
  ~Manager();

  /// Its calls throw once the manager stops. Its `config().space` is the operator's own namespace.
  const Client& client() const { return client_; }
  const ManagerSettings& settings() const { return settings_; }
  Metrics& metrics() { return metrics_; }
  /// Whether it may change things there. Throws ApiError.
  bool serves(const std::string& ns) { return served_.has(ns); }
  /// Requested when the manager stops.
  std::stop_token stopping() const { return stop_.get_token(); }

  /// The one informer of that kind and selection, within `watched_space`. The first caller's `trim` holds.
  Informer& informer(const Kind& kind, Selection selection = {}, const Trim& trim = {});
  /// Every Node, through `trim_node`.
  Informer& nodes() { return informer(kNodes, {}, trim_node); }

  /// It works once every informer is synced and this replica leads.
  Controller& controller(std::string name, Reconcile reconcile, int workers = 1);
  /// Runs `task` on a thread of its own, under the same conditions. If it throws, the operator ends.
  void while_leading(Task task) { leader_tasks_.push_back(std::move(task)); }
  /// The same on every replica, as a webhook needs.
  void on_every_replica(Task task) { replica_tasks_.push_back(std::move(task)); }
  /// Runs `step` when an interrupt has arrived, while everything still works.
  void before_stopping(std::function<void()> step) { last_steps_.push_back(std::move(step)); }

  /// Makes a T that lives until every controller, task and informer has stopped. Informers can still be
  /// unsubscribed from in its destructor.
  template <class T, class... Arguments>
  T& keep(Arguments&&... arguments) {
    auto made = std::make_shared<T>(std::forward<Arguments>(arguments)...);
    kept_.push_back(made);
    return *made;
  }

  /// Runs until an interrupt arrives. If the lease is lost the process ends at once, as in a crash, since
  /// another replica is about to act. Throws what a task threw.
  void run();

 private:
  std::string why_not_ready() const;
  bool wait_for_informers() const;
  void lead();
  void run_tasks(const std::vector<Task>& tasks);

  std::stop_source stop_;
  /// Outlasts the stop, to hold and release the lease.
  Client lease_client_;
  Client client_;
  ManagerSettings settings_;
  ServedNamespaces served_;
  Metrics metrics_;
  std::map<std::string, Informer> informers_;
  std::list<Controller> controllers_;
  std::vector<Task> leader_tasks_;
  std::vector<Task> replica_tasks_;
  std::vector<std::function<void()>> last_steps_;
  std::vector<std::shared_ptr<void>> kept_;
  std::atomic<bool> leading_ = false;
  std::mutex failure_mutex_;
  std::exception_ptr failure_;
};

}  // namespace muster::kube
