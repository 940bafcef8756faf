#pragma once

#include <functional>
#include <thread>

#include "backends/common/session.h"
#include "backends/kubernetes/pod_watch.h"

namespace muster::kubernetes {

/// A Session on a thread of its own. The run's thread waits for the API server as it journals, and the agents
/// would give up a coordinator that fell silent for that long.
class SessionThread {
 public:
  /// Listens for the agents of `nodes`. Posts `name` to `wakeups` when it has events. Throws CouldNotTest.
  SessionThread(const RunScope& site, const Strings& nodes, std::string name, Wakeups& wakeups);
  /// Dismisses the agents.
  ~SessionThread();

  const std::string& address() const { return address_; }
  const std::string& secret() const { return session_.secret(); }

  void start(const Launch& launch);
  void stop(const std::string& job);

  /// The nodes whose agents have been admitted since the last call.
  Strings take_arrivals() { return arrivals_.take(); }
  std::vector<Event> take_events() { return events_.take(); }

 private:
  void serve(const std::stop_token& stop);

  Session session_;
  std::string name_;
  Wakeups& wakeups_;
  std::string address_;
  Strings awaited_;
  kube::Mailbox<std::function<void()>> orders_;
  kube::Mailbox<std::string> arrivals_;
  kube::Mailbox<Event> events_;
  std::jthread thread_;
};

}  // namespace muster::kubernetes
