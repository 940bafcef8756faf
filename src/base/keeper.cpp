#include "base/keeper.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <chrono>
#include <csignal>
#include <string_view>

namespace muster {
namespace {

constexpr int kLifeline = 4;

// current_time() can take a lock, which another thread may have held at the fork.
using KeeperClock = std::chrono::steady_clock;

pid_t leading_pid(std::string_view text) {
  pid_t pid = 0;
  std::from_chars(text.data(), text.data() + text.size(), pid);
  return pid;
}

pid_t parent_of(int proc, const char* pid) {
  const int folder = openat(proc, pid, O_RDONLY | O_DIRECTORY);
  const int file = openat(folder, "stat", O_RDONLY);
  std::array<char, 256> bytes{};
  const ssize_t length = file < 0 ? 0 : read(file, bytes.data(), bytes.size());
  close(file);
  close(folder);
  // The line is "pid (name) state parent ...", and the name may hold anything.
  const std::string_view line(bytes.data(), std::max<ssize_t>(length, 0));
  const size_t name_end = line.rfind(')');
  return name_end == std::string_view::npos || name_end + 4 > line.size()
             ? 0
             : leading_pid(line.substr(name_end + 4));
}

/// As subreaper the keeper inherits every orphan, so this reaches those that left the process group.
void kill_own_children() {
  const int proc = open("/proc", O_RDONLY | O_DIRECTORY);
  alignas(dirent64) std::array<char, 8192> entries{};
  for (long size = 0; (size = syscall(SYS_getdents64, proc, entries.data(), entries.size())) > 0;) {
    for (long at = 0; at < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(entries.data() + at);
      at += entry->d_reclen;
      const pid_t pid = leading_pid(entry->d_name);
      if (pid > 0 && parent_of(proc, entry->d_name) == getpid()) kill(pid, SIGKILL);
    }
  }
  close(proc);
}

/// Leaves open only the child's descriptors and the lifeline, so that no other child's pipe is held.
void arrange_descriptors(const KeeperTask& task) {
  std::array<int, kLifeline + 1> copies{};
  for (int i = 0; i <= kLifeline; ++i)
    copies[i] = fcntl(i == kLifeline ? task.lifeline : task.descriptors[i], F_DUPFD, kLifeline + 1);
  for (int i = 0; i <= kLifeline; ++i) {
    if (dup2(copies[i], i) < 0) close(i);
  }
  fcntl(kLifeline, F_SETFD, FD_CLOEXEC);
  if (syscall(SYS_close_range, kLifeline + 1, ~0U, 0) == 0) return;
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  for (rlim_t fd = kLifeline + 1; fd < limit.rlim_cur; ++fd) close(static_cast<int>(fd));
}

void tell_owner(int value) { send(kLifeline, &value, sizeof value, MSG_NOSIGNAL); }

[[noreturn]] void become_child(const KeeperTask& task, pid_t keeper, int failure_pipe) {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != keeper) _exit(1);
  for (const int number : {SIGPIPE, SIGXFSZ, SIGINT, SIGTERM, SIGHUP}) signal(number, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  execve(task.program, task.arguments, task.environment);
  const int code = errno;
  _exit(write(failure_pipe, &code, sizeof code) < 0 ? 126 : 127);
}

pid_t start_child(const KeeperTask& task) {
  std::array<int, 2> failure{};
  const pid_t keeper = getpid();
  const pid_t child = pipe2(failure.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (child == 0) become_child(task, keeper, failure[1]);
  int code = errno;
  if (child > 0) {
    close(failure[1]);
    if (read(failure[0], &code, sizeof code) <= 0) code = 0;
    close(failure[0]);
  }
  tell_owner(code);
  if (child < 0) _exit(1);
  for (int fd = 0; fd < kLifeline; ++fd) close(fd);
  return child;
}

/// Reaps what has ended. False once no descendant is left.
bool reap(pid_t& child, int& child_status) {
  int status = 0;
  pid_t ended = 0;
  while ((ended = waitpid(-1, &status, WNOHANG)) > 0) {
    if (ended != child) continue;
    child_status = status;
    child = 0;
  }
  return ended == 0;
}

}  // namespace

void run_keeper(const KeeperTask& task) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, nullptr);
  signal(SIGCHLD, SIG_DFL);
  // A session of its own: Ctrl-C reaches the owner alone, which decides what to end.
  setsid();
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  prctl(PR_SET_NAME, "keeper");
  arrange_descriptors(task);
  pid_t child = start_child(task);
  const pid_t group = child;
  const int signals = signalfd(-1, &all, SFD_NONBLOCK);

  int status = 0;
  KeeperClock::time_point stop_at = KeeperClock::time_point::max();
  const auto want_stop = [&] {
    stop_at = std::min(stop_at, KeeperClock::now() + std::chrono::milliseconds(task.linger_ms));
  };
  KeeperClock::time_point kill_at = KeeperClock::time_point::max();
  while (reap(child, status)) {
    if ((KeeperClock::now() >= stop_at || child == 0) && kill_at == KeeperClock::time_point::max()) {
      kill_at = KeeperClock::now() + std::chrono::milliseconds(task.grace_ms);
      kill(-group, SIGTERM);
      kill(-group, SIGCONT);
    }
    const bool stopping = kill_at != KeeperClock::time_point::max();
    // Only the child's own group was asked to end, so only it is waited for.
    if (stopping && (KeeperClock::now() >= kill_at || kill(-group, 0) != 0)) kill_own_children();
    std::array<pollfd, 2> watched = {
        {{.fd = signals, .events = POLLIN}, {.fd = kLifeline, .events = POLLIN}}};
    const bool ending = stopping || stop_at != KeeperClock::time_point::max();
    poll(watched.data(), ending ? 1 : 2, ending ? 50 : -1);
    if (watched[1].revents != 0) want_stop();
    for (signalfd_siginfo info{}; read(signals, &info, sizeof info) > 0;) {
      if (info.ssi_signo == SIGTERM || info.ssi_signo == SIGINT) want_stop();
    }
  }
  tell_owner(status);
  _exit(0);
}

}  // namespace muster
