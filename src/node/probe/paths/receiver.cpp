#include "node/probe/paths/receiver.h"

#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/flows.h"
#include "base/statistics.h"

namespace muster::probe {

FlowReceiver::FlowReceiver(Ipv4 address)
    : address_(address), socket_(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
  const int on = 1;
  // The kernel cuts it down to net.core.rmem_max.
  const int buffer = 64 << 20;
  setsockopt(socket_.get(), SOL_SOCKET, SO_RCVBUF, &buffer, sizeof buffer);
  setsockopt(socket_.get(), SOL_SOCKET, SO_TIMESTAMPNS, &on, sizeof on);
  setsockopt(socket_.get(), IPPROTO_IP, IP_RECVTTL, &on, sizeof on);
  const sockaddr_in own{AF_INET, htons(kFlowPort), {htonl(address)}};
  if (bind(socket_.get(), reinterpret_cast<const sockaddr*>(&own), sizeof own) != 0) socket_.close();
  drops_ = host_drops();
}

std::vector<Arrivals> FlowReceiver::receive(uint64_t token, const std::atomic<bool>& senders_done) {
  // Longer than a switch holds a packet.
  constexpr Duration kQuiet{80};
  constexpr int kStepMs = 10;
  Streams streams;
  for (Time end = Time::max(); current_time() < end;) {
    if (end == Time::max() && senders_done) end = current_time() + kQuiet;
    pollfd readable{socket_.get(), POLLIN};
    poll(&readable, 1, kStepMs);
    // After a long wait for the CPU, what has arrived meanwhile is still read.
    for (int most = 1 << 16; most > 0 && read_one(token, streams);) --most;
  }
  for (int most = 1 << 16; most > 0 && read_one(token, streams);) --most;
  const uint32_t before = std::exchange(drops_, host_drops());
  std::vector<Arrivals> arrivals;
  for (const auto& [key, stream] : streams) {
    arrivals.push_back({key.first, key.second, std::ssize(stream.packets), drops_ - before, stream.routers,
                        queue_us(key.first, stream.packets), packet_rate(stream.packets)});
  }
  return arrivals;
}

bool FlowReceiver::read_one(uint64_t token, Streams& streams) {
  PacketHeader header;
  iovec data{&header, sizeof header};
  alignas(cmsghdr) std::array<char, 128> control{};
  msghdr message{
      .msg_iov = &data, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
  const ssize_t got = recvmsg(socket_.get(), &message, 0);
  if (got != sizeof header || header.token != token) return got >= 0;
  Stream& stream = streams[{header.node, header.flow}];
  timespec stamp{};
  int ttl = kFlowTtl;
  for (cmsghdr* item = CMSG_FIRSTHDR(&message); item != nullptr; item = CMSG_NXTHDR(&message, item)) {
    if (item->cmsg_level == SOL_SOCKET && item->cmsg_type == SCM_TIMESTAMPNS)
      std::memcpy(&stamp, CMSG_DATA(item), sizeof stamp);
    if (item->cmsg_level == IPPROTO_IP && item->cmsg_type == IP_TTL)
      std::memcpy(&ttl, CMSG_DATA(item), sizeof ttl);
  }
  const int64_t arrived = stamp.tv_sec * 1'000'000'000 + stamp.tv_nsec;
  stream.packets.push_back({header.sequence, arrived, arrived - header.sent_ns});
  stream.routers = std::max(0, kFlowTtl - ttl);
  int64_t& least = least_delay_.try_emplace(header.node, INT64_MAX).first->second;
  least = std::min(least, arrived - header.sent_ns);
  return true;
}

uint32_t FlowReceiver::host_drops() const {
  std::array<uint32_t, SK_MEMINFO_VARS> memory{};
  socklen_t size = sizeof memory;
  getsockopt(socket_.get(), SOL_SOCKET, SO_MEMINFO, memory.data(), &size);
  uint32_t drops = memory[SK_MEMINFO_DROPS];
  for (const Interface& interface : list_interfaces())
    drops += interface.address == address_ ? interface.dropped : 0;
  return drops;
}

/// A queue that overflows is full, so the packet after a gap has waited in it. One that a bad link loses has
/// not.
int64_t FlowReceiver::queue_us(uint32_t node, const std::vector<Packet>& packets) const {
  std::vector<double> all;
  std::vector<double> after_gaps;
  for (size_t i = 0; i < packets.size(); ++i) {
    all.push_back(static_cast<double>(packets[i].delay_ns - least_delay_.at(node)) / 1e3);
    if (i > 0 && packets[i].sequence > packets[i - 1].sequence + 1) after_gaps.push_back(all.back());
  }
  return static_cast<int64_t>(median_of(after_gaps.empty() ? all : after_gaps));
}

/// The median over pieces of the stream leaves out a shaper's first burst, and the times when a host was
/// busy.
double FlowReceiver::packet_rate(const std::vector<Packet>& packets) {
  constexpr size_t kPieces = 15;
  constexpr size_t kLeastPackets = 4;
  const size_t step = std::max(kLeastPackets, packets.size() / kPieces);
  std::vector<double> rates;
  for (size_t i = step; i < packets.size(); i += step) {
    const int64_t took = std::max<int64_t>(1, packets[i].arrived_ns - packets[i - step].arrived_ns);
    rates.push_back(static_cast<double>(step) * 1e9 / static_cast<double>(took));
  }
  return rates.empty() ? 0 : median_of(rates);
}

}  // namespace muster::probe
