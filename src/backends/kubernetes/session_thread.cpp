#include "backends/kubernetes/session_thread.h"

#include <algorithm>

#include "base/tcp.h"

namespace muster::kubernetes {

SessionThread::SessionThread(const RunScope& site, const Strings& nodes, std::string name, Wakeups& wakeups)
    : session_(site.agent_timeout), name_(std::move(name)), wakeups_(wakeups), awaited_(nodes) {
  raise_open_file_limit();
  address_ = session_.listen(bracketed(site.agent_host));
  for (const std::string& node : nodes) session_.expect(node);
  thread_ = std::jthread([this](const std::stop_token& stop) { serve(stop); });
}

SessionThread::~SessionThread() {
  thread_.request_stop();
  orders_.post([] {});
}

void SessionThread::start(const Launch& launch) {
  orders_.post([this, launch] {
    if (session_.fail_unless_ready(launch.job, launch.nodes)) return;
    // The pods have the other variables.
    session_.start(launch.job, launch.nodes, {launch.command->words, passable(launch.command->env)});
  });
}

void SessionThread::stop(const std::string& job) {
  orders_.post([this, job] { session_.stop(job); });
}

void SessionThread::serve(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    Poller poller;
    poller.on_readable(orders_.fd(), [] {});
    session_.watch(poller);
    poller.wait();
    for (const auto& order : orders_.take()) order();
    std::vector<Event> events;
    session_.collect(events);
    const size_t arrived = std::erase_if(awaited_, [&](const std::string& node) {
      if (session_.is_ready(node)) arrivals_.post(node);
      return session_.is_ready(node);
    });
    for (Event& event : events) events_.post(std::move(event));
    if (arrived > 0 || !events.empty()) wakeups_.post(name_);
  }
  session_.dismiss();
}

}  // namespace muster::kubernetes
