#include "node/probe/paths/sender.h"

#include <linux/errqueue.h>
#include <netinet/in.h>
#include <netinet/ip_icmp.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <thread>

#include "node/probe/socket_option.h"

namespace muster::probe {
namespace {

using Steady = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr int kIpAndUdpBytes = 28;
constexpr int kEthernetBytes = 14;

int get_option(const Fd& socket, int level, int name) {
  int value = 0;
  socklen_t size = sizeof value;
  getsockopt(socket.get(), level, name, &value, &size);
  return value;
}

}  // namespace

FlowSender::FlowSender(const FlowOrder& given, const Interface& interface, PacketHeader header, int dscp)
    : order(given),
      result{given.from, given.to, given.port, given.mode},
      socket_(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)),
      header_(header),
      link_megabits_(interface.megabits) {
  // As RDMA does, it leaves by its own NIC. Before Linux 5.7 that takes root, and the routes decide.
  setsockopt(socket_.get(), SOL_SOCKET, SO_BINDTODEVICE, interface.name.c_str(), interface.name.size());
  // This also makes a drop in the host's own queue an error.
  set_option(socket_, IPPROTO_IP, IP_RECVERR, 1);
  set_option(socket_, IPPROTO_IP, IP_TOS, dscp << 2);
  set_option(socket_, IPPROTO_IP, IP_TTL, kFlowTtl);
  const sockaddr_in own{AF_INET, htons(given.port), {htonl(given.from)}};
  const sockaddr_in peer{AF_INET, htons(kFlowPort), {htonl(given.to)}};
  if (bind(socket_.get(), reinterpret_cast<const sockaddr*>(&own), sizeof own) != 0 ||
      connect(socket_.get(), reinterpret_cast<const sockaddr*>(&peer), sizeof peer) != 0)
    socket_.close();
}

void FlowSender::begin(uint64_t token) {
  constexpr int kLeastMtu = 576;
  constexpr int kJumboMtu = 9000;
  header_.token = token;
  header_.sequence = 0;
  packet_.resize(std::clamp(get_option(socket_, IPPROTO_IP, IP_MTU), kLeastMtu, kJumboMtu) - kIpAndUdpBytes);
}

double FlowSender::megabits(double packets_per_second) const {
  return packets_per_second * static_cast<double>(packet_.size() + kIpAndUdpBytes + kEthernetBytes) * 8 / 1e6;
}

bool FlowSender::send(size_t bytes) {
  header_.sent_ns = std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
  std::memcpy(packet_.data(), &header_, sizeof header_);
  if (::send(socket_.get(), packet_.data(), bytes, 0) < 0) return false;
  ++header_.sequence;
  return true;
}

void FlowSender::send_light() {
  // Bit errors hit large packets more often, and from this speed on those are a small share of the link.
  constexpr int kFastMegabits = 25'000;
  constexpr size_t kSmallBytes = 128;
  if (!send(link_megabits_ >= kFastMegabits ? packet_.size() : kSmallBytes)) read_answers();
}

bool FlowSender::burst(Duration time) {
  // A NIC takes less than this to give a buffer back, so a longer wait for one is the wire's doing.
  constexpr double kCompletionSeconds = 0.002;
  constexpr double kLineRate = 0.85;
  const Steady::time_point start = Steady::now();
  Seconds waited{};
  while (Steady::now() < start + time) {
    if (send(packet_.size())) continue;
    const bool full = errno == EAGAIN || errno == ENOBUFS;
    const Steady::time_point before = Steady::now();
    pollfd writable{socket_.get(), static_cast<int16_t>(errno == EAGAIN ? POLLOUT : 0)};
    poll(&writable, 1, 1);
    if (full) waited += Steady::now() - before;
    if (!full) read_answers();
  }
  const double rate = megabits(static_cast<double>(sent()) / to_seconds(time));
  const double queued = get_option(socket_, SOL_SOCKET, SO_SNDBUF) * 8 / 1e6;
  return waited > time / 2 &&
         (queued > rate * kCompletionSeconds || (link_megabits_ > 0 && rate > kLineRate * link_megabits_));
}

bool FlowSender::pace(double packets_per_second, Duration time) {
  constexpr double kEnough = 0.7;
  // Making up for more lost time than this would overfill a queue.
  const Seconds interval(1 / packets_per_second);
  const Seconds backlog = std::max<Seconds>(4 * interval, std::chrono::milliseconds(1));
  const Steady::time_point start = Steady::now();
  for (Seconds due{}; due < time; due += interval) {
    const Seconds now = Steady::now() - start;
    if (now < due) std::this_thread::sleep_for(due - now);
    due = std::max(due, now - backlog);
    if (!send(packet_.size())) read_answers();
  }
  return static_cast<double>(sent()) >= kEnough * packets_per_second * to_seconds(time);
}

void FlowSender::trace(int ttl) {
  read_answers();
  set_option(socket_, IPPROTO_IP, IP_TTL, last_ttl_ = ttl);
  header_.sequence = ttl;
  send(sizeof header_);
  set_option(socket_, IPPROTO_IP, IP_TTL, kFlowTtl);
}

void FlowSender::read_answers() {
  while (true) {
    PacketHeader quoted;
    iovec data{&quoted, sizeof quoted};
    alignas(cmsghdr) std::array<char, 256> control{};
    msghdr message{
        .msg_iov = &data, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
    const ssize_t got = recvmsg(socket_.get(), &message, MSG_ERRQUEUE);
    if (got < 0) return;
    // Some routers quote no more than the UDP header.
    const uint64_t ttl = got == sizeof quoted ? quoted.sequence : last_ttl_;
    for (cmsghdr* item = CMSG_FIRSTHDR(&message); item != nullptr; item = CMSG_NXTHDR(&message, item)) {
      if (item->cmsg_level != IPPROTO_IP || item->cmsg_type != IP_RECVERR) continue;
      sock_extended_err error{};
      sockaddr_in router{};
      std::memcpy(&error, CMSG_DATA(item), sizeof error);
      std::memcpy(&router, CMSG_DATA(item) + sizeof error, sizeof router);
      if (error.ee_origin == SO_EE_ORIGIN_ICMP && error.ee_type == ICMP_TIME_EXCEEDED && ttl >= 1 &&
          ttl <= result.hops.size())
        result.hops[ttl - 1] = ntohl(router.sin_addr.s_addr);
    }
  }
}

void send_by_turns(std::span<FlowSender* const> flows,
                   const std::function<int64_t(const FlowSender&)>& packets, const std::atomic<bool>& stop) {
  constexpr int kPacketsAtOnce = 4;
  constexpr std::chrono::milliseconds kPause{2};
  int tries = 0;
  for (int64_t turn = 0, active = 1; active > 0 && !stop; ++turn) {
    active = 0;
    for (FlowSender* flow : flows) {
      if (turn >= packets(*flow)) continue;
      ++active;
      flow->send_light();
      if (++tries % kPacketsAtOnce == 0) std::this_thread::sleep_for(kPause);
    }
  }
}

void trace_flows(std::span<FlowSender* const> flows, Duration interval) {
  constexpr int kAttempts = 3;
  // A switch answers from its CPU.
  constexpr Duration kAnswerTime{60};
  constexpr Duration kStep{2};
  size_t longest = 0;
  for (const FlowSender* flow : flows) longest = std::max(longest, flow->result.hops.size());
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    // All flows of a NIC have the same first hop.
    Ipv4 first = 0;
    for (size_t hop = 0; hop < longest; ++hop) {
      const auto is_open = [&](FlowSender* flow) {
        flow->read_answers();
        std::vector<Ipv4>& hops = flow->result.hops;
        if (hop == 0 && !hops.empty()) first = hops[0] = std::max(hops[0], first);
        return hop < hops.size() && hops[hop] == 0;
      };
      for (FlowSender* flow : flows) {
        if (!is_open(flow)) continue;
        flow->trace(static_cast<int>(hop) + 1);
        std::this_thread::sleep_for(interval);
        is_open(flow);
      }
      for (Duration waited{}; waited < kAnswerTime && std::ranges::count_if(flows, is_open) > 0;
           waited += kStep)
        std::this_thread::sleep_for(kStep);
    }
  }
}

}  // namespace muster::probe
