#include "base/tcp.h"

#include <fmt/core.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <memory>

#include "base/error.h"
#include "base/text.h"

namespace muster {
namespace {

Fd without_delay(Fd socket) {
  const int on = 1;
  setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  return socket;
}

/// The first of the address's sockets on which `attach` succeeds.
template <class Attach>
Fd open_socket(const std::string& address, std::string_view purpose, Attach attach) {
  const size_t colon = address.rfind(':');
  if (colon == std::string::npos) throw CouldNotTest("'{}' is not HOST:PORT", address);
  const std::string host = host_in(address);
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int code = getaddrinfo(host.c_str(), address.c_str() + colon + 1, &hints, &found); code != 0)
    throw CouldNotTest("cannot {} {}: {}", purpose, address, gai_strerror(code));
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(found, freeaddrinfo);
  for (const addrinfo* candidate = found; candidate != nullptr; candidate = candidate->ai_next) {
    Fd made(socket(candidate->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    if (made && attach(made.get(), *candidate)) return without_delay(std::move(made));
  }
  throw_system_error(fmt::format("cannot {} {}", purpose, address));
}

}  // namespace

Fd listen_tcp(const std::string& address) {
  return open_socket(address, "listen on", [](int fd, const addrinfo& place) {
    const int on = 1;
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    set_nonblocking(fd);
    return bind(fd, place.ai_addr, place.ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0;
  });
}

int local_port(int socket) {
  // The port is at the same offset in an IPv4 address.
  sockaddr_in6 address{};
  socklen_t size = sizeof address;
  getsockname(socket, reinterpret_cast<sockaddr*>(&address), &size);
  return ntohs(address.sin6_port);
}

Fd accept_tcp(int listener) { return without_delay(Fd(accept4(listener, nullptr, nullptr, SOCK_CLOEXEC))); }

Fd connect_tcp(const std::string& address, int patience) {
  return open_socket(address, "connect to", [&](int fd, const addrinfo& place) {
    const timeval limit{.tv_sec = patience};
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
    return connect(fd, place.ai_addr, place.ai_addrlen) == 0;
  });
}

std::string bracketed(const std::string& host) { return contains(host, ":") ? "[" + host + "]" : host; }

std::string host_and_port(const std::string& host, int port) {
  return fmt::format("{}:{}", bracketed(host), port);
}

std::string host_in(const std::string& address) {
  const size_t colon = address.rfind(':');
  return address.starts_with('[') ? address.substr(1, colon - 2) : address.substr(0, colon);
}

}  // namespace muster
