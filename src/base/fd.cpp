#include "base/fd.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "base/error.h"

namespace muster {
namespace {

/// A closed socket gives an error here, not SIGPIPE.
ssize_t write_once(int fd, std::string_view bytes) {
  const ssize_t sent = send(fd, bytes.data(), bytes.size(), MSG_NOSIGNAL);
  return sent < 0 && errno == ENOTSOCK ? write(fd, bytes.data(), bytes.size()) : sent;
}

bool should_retry() { return errno == EAGAIN || errno == EINTR; }

}  // namespace

void Fd::close() {
  if (number_ >= 0) ::close(std::exchange(number_, -1));
}

std::pair<Fd, Fd> make_socket_pair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw_system_error("cannot make a socket pair");
  return {Fd(ends[0]), Fd(ends[1])};
}

std::pair<Fd, Fd> make_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw_system_error("cannot make a pipe");
  return {Fd(ends[0]), Fd(ends[1])};
}

void set_nonblocking(int fd) { fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK); }

bool read_some(int fd, std::string& buffer) {
  std::array<char, 65536> chunk;
  const ssize_t got = read(fd, chunk.data(), chunk.size());
  if (got > 0) buffer.append(chunk.data(), got);
  return got > 0 || (got < 0 && should_retry());
}

bool write_some(int fd, std::string_view& pending) {
  if (pending.empty()) return true;
  const ssize_t sent = write_once(fd, pending);
  if (sent > 0) pending.remove_prefix(sent);
  return sent >= 0 || should_retry();
}

bool write_some(int fd, std::string& pending) {
  std::string_view rest = pending;
  const bool reader_is_there = write_some(fd, rest);
  pending.erase(0, pending.size() - rest.size());
  return reader_is_there;
}

bool write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = write_once(fd, bytes);
    if (sent >= 0) {
      bytes.remove_prefix(sent);
    } else if (should_retry()) {
      pollfd writable{.fd = fd, .events = POLLOUT};
      poll(&writable, 1, -1);
    } else {
      return false;
    }
  }
  return true;
}

void raise_open_file_limit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace muster
