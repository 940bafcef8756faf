#include "node/probe/rendezvous.h"

#include <fmt/core.h>
#include <linux/tcp.h>
#include <netdb.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <list>
#include <memory>
#include <thread>

#include "base/error.h"
#include "base/poller.h"
#include "node/probe/message.h"
#include "node/probe/socket_option.h"

namespace muster::probe {
namespace {

/// A node's first bytes, which tell it from whatever else finds the port.
struct Hello {
  uint64_t magic = 0x316574736f72506d;
  int32_t node = 0;
  int32_t nodes = 0;
};

using Addresses = std::unique_ptr<addrinfo, decltype(&freeaddrinfo)>;

/// Null if the name is unknown; a null `host` is every local address.
Addresses resolve(const char* host, const std::string& port) {
  const addrinfo hints{.ai_flags = AI_PASSIVE | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  return {getaddrinfo(host, port.c_str(), &hints, &found) == 0 ? found : nullptr, freeaddrinfo};
}

Fd open_socket(const addrinfo& address) {
  Fd made(socket(address.ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  set_option(made, IPPROTO_TCP, TCP_NODELAY, 1);
  set_option(made, SOL_SOCKET, SO_REUSEADDR, 1);
  if (address.ai_family == AF_INET6) set_option(made, IPPROTO_IPV6, IPV6_V6ONLY, 1);
  return made;
}

std::vector<Fd> listen_on(const char* host, const HostAndPort& endpoint) {
  std::vector<Fd> listeners;
  int refusal = 0;
  const Addresses addresses = resolve(host, endpoint.port);
  for (const addrinfo* at = addresses.get(); at != nullptr; at = at->ai_next) {
    Fd listener = open_socket(*at);
    if (!listener) continue;
    if (bind(listener.get(), at->ai_addr, at->ai_addrlen) == 0 && listen(listener.get(), SOMAXCONN) == 0) {
      listeners.push_back(std::move(listener));
    } else if (errno != EADDRNOTAVAIL) {
      refusal = errno;
    }
  }
  if (listeners.empty() && refusal != 0) {
    throw Failure(Cause::kSetup, fmt::format("cannot listen on {}:{}: {}", endpoint.host, endpoint.port,
                                             std::strerror(refusal)));
  }
  return listeners;
}

struct Caller {
  Fd socket;
  std::string bytes;
};

/// True once there is no more to wait for from this caller.
bool greet(Caller& caller, int nodes, std::map<int, Fd>& joined) {
  std::array<char, sizeof(Hello)> chunk{};
  const ssize_t got = recv(caller.socket.get(), chunk.data(), chunk.size() - caller.bytes.size(), 0);
  if (got <= 0) return got == 0 || (errno != EAGAIN && errno != EINTR);
  caller.bytes.append(chunk.data(), got);
  if (caller.bytes.size() < sizeof(Hello)) return false;
  const auto hello = unpack<Hello>(caller.bytes);
  if (hello.magic != Hello().magic) return true;
  if (hello.nodes != nodes || hello.node <= 0 || hello.node >= nodes || joined.contains(hello.node)) {
    throw Failure(Cause::kSetup,
                  fmt::format("an unexpected node {} of {} called; do two runs share the port?", hello.node,
                              hello.nodes));
  }
  joined[hello.node] = std::move(caller.socket);
  return true;
}

[[noreturn]] void throw_absent(const HostAndPort& endpoint, int nodes, const std::map<int, Fd>& joined) {
  int first = 1;
  while (joined.contains(first)) ++first;
  throw Failure(Cause::kPeer, fmt::format("{} never reached {}:{}; the first is node {}",
                                          count_of(nodes - 1 - joined.size(), "node"), endpoint.host,
                                          endpoint.port, first));
}

std::map<int, Fd> accept_nodes(const HostAndPort& endpoint, int nodes, Time deadline) {
  std::vector<Fd> listeners = listen_on(endpoint.host.c_str(), endpoint);
  // Behind address translation, the others know this node by an address that it does not have.
  if (listeners.empty()) listeners = listen_on(nullptr, endpoint);

  std::map<int, Fd> joined;
  std::list<Caller> callers;
  while (std::ssize(joined) < nodes - 1) {
    if (current_time() >= deadline) throw_absent(endpoint, nodes, joined);
    std::vector<pollfd> waits;
    waits.reserve(listeners.size() + callers.size());
    for (const Fd& listener : listeners) waits.push_back({.fd = listener.get(), .events = POLLIN});
    for (const Caller& caller : callers) waits.push_back({.fd = caller.socket.get(), .events = POLLIN});
    poll(waits.data(), waits.size(), milliseconds_until(deadline));
    for (const Fd& listener : listeners) {
      while (Fd accepted{accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)}) {
        callers.push_back({std::move(accepted), {}});
      }
      if (errno == EMFILE || errno == ENFILE) throw_system_error("cannot accept another node");
    }
    callers.remove_if([&](Caller& caller) { return greet(caller, nodes, joined); });
  }
  return joined;
}

/// 0, or why not.
int connect_to(const Fd& socket, const addrinfo& address, Time deadline) {
  if (connect(socket.get(), address.ai_addr, address.ai_addrlen) != 0 && errno != EINPROGRESS) return errno;
  pollfd writable{.fd = socket.get(), .events = POLLOUT};
  if (poll(&writable, 1, std::clamp(milliseconds_until(deadline), 100, 5000)) <= 0) return ETIMEDOUT;
  int error = 0;
  socklen_t size = sizeof error;
  getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &error, &size);
  if (error != 0) return error;

  // While nobody listens, the kernel may pick the very port as the source, and connect it to itself.
  sockaddr_storage own{};
  size = sizeof own;
  getsockname(socket.get(), reinterpret_cast<sockaddr*>(&own), &size);
  return size == address.ai_addrlen && std::memcmp(&own, address.ai_addr, size) == 0 ? ECONNREFUSED : 0;
}

Fd call_node_zero(const HostAndPort& endpoint, const Place& place, Time deadline) {
  std::string reason = "the name is unknown";
  for (Duration pause(2); current_time() < deadline; pause = std::min(pause * 3 / 2, Duration(500))) {
    // Anew each time, since a pod's name appears in DNS only some time after it starts.
    const Addresses addresses = resolve(endpoint.host.c_str(), endpoint.port);
    for (const addrinfo* at = addresses.get(); at != nullptr; at = at->ai_next) {
      Fd socket = open_socket(*at);
      const int error = connect_to(socket, *at, deadline);
      if (error == 0 && write_all(socket.get(), pack(Hello{.node = place.node, .nodes = place.nodes})))
        return socket;
      reason = std::strerror(error == 0 ? errno : error);
    }
    std::this_thread::sleep_for(pause);
  }
  throw Failure(Cause::kPeer,
                fmt::format("cannot reach node 0 at {}:{}: {}", endpoint.host, endpoint.port, reason));
}

}  // namespace

HostAndPort parse_endpoint(const std::string& text) {
  const size_t colon = text.rfind(':');
  const int64_t port = colon == std::string::npos ? 0 : parse_int(text.substr(colon + 1)).value_or(0);
  std::string host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  if (host.empty() || port < 1 || port > 65535)
    throw InvalidInput("the rendezvous '{}' is not HOST:PORT", text);
  return {host, std::to_string(port)};
}

std::map<int, Fd> rendezvous(const HostAndPort& endpoint, const Place& place, Duration timeout) {
  const Time deadline = current_time() + timeout;
  if (place.node == 0) return accept_nodes(endpoint, place.nodes, deadline);
  std::map<int, Fd> star;
  star[0] = call_node_zero(endpoint, place, deadline);
  return star;
}

}  // namespace muster::probe
