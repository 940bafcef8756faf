#include "base/poller.h"

#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

namespace muster {
namespace {

volatile sig_atomic_t caught_signal = 0;
int wake_fd = -1;
Time caught_at;

void note_interrupt(int number) {
  const int saved = errno;
  // Wrappers such as timeout(1) deliver one Ctrl-C twice, so only a later one counts as a second.
  if (caught_signal != 0 && number == SIGINT && current_time() - caught_at > std::chrono::seconds(1))
    _exit(128 + SIGINT);
  if (caught_signal == 0) {
    caught_signal = number;
    caught_at = current_time();
  }
  eventfd_write(wake_fd, 1);
  errno = saved;
}

}  // namespace

void Poller::add(int fd, short events, std::function<void()> handler) {
  if (fd < 0) return;
  watched_.push_back({.fd = fd, .events = events});
  handlers_.push_back(std::move(handler));
}

void Poller::wait() {
  on_readable(wake_fd, [] {
    eventfd_t count = 0;
    eventfd_read(wake_fd, &count);
  });
  if (poll(watched_.data(), watched_.size(), milliseconds_until(until_)) <= 0) return;
  for (size_t i = 0; i < watched_.size(); ++i) {
    if (watched_[i].revents != 0) handlers_[i]();
  }
}

int milliseconds_until(Time limit) {
  const Time now = current_time();
  return static_cast<int>((std::clamp(limit, now, now + std::chrono::minutes(1)) - now).count());
}

void catch_interrupts() {
  caught_at = current_time();
  if (wake_fd < 0) wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  struct sigaction action {};
  action.sa_handler = note_interrupt;
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  // Under nohup the run is meant to outlive its terminal.
  if (signal(SIGHUP, SIG_IGN) != SIG_IGN) sigaction(SIGHUP, &action, nullptr);
  signal(SIGPIPE, SIG_IGN);
}

int interrupt_signal() { return caught_signal; }

}  // namespace muster
