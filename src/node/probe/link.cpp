#include "node/probe/link.h"

#include <fmt/core.h>
#include <poll.h>

#include <thread>

#include "base/probe_tests.h"
#include "node/probe/message.h"

namespace muster::probe {
namespace {

constexpr int kAgent = -1;
constexpr uint32_t kMaxMessageBytes = 16 << 20;

struct FrameHeader {
  uint32_t peer;
  uint32_t length;
};

}  // namespace

ControlChannel::ControlChannel(Place place, std::map<int, Fd> star, OnEnd on_end)
    : place_(std::move(place)), on_end_(std::move(on_end)) {
  if (place_.link_fd >= 0) star[kAgent] = Fd(place_.link_fd);
  for (auto& [node, socket] : star) connections_[node].socket = std::move(socket);
  if (!connections_.empty()) std::thread([this] { read_for_ever(); }).detach();
}

void ControlChannel::send(int node, std::string_view payload) {
  if (payload.size() >= kMaxMessageBytes) throw Failure(Cause::kSetup, "the group is too large to set up");
  send(node, Kind::kData, payload);
}

void ControlChannel::send(int node, Kind kind, std::string_view payload) {
  const auto found = connections_.find(place_.link_fd >= 0 ? kAgent : node);
  if (found == connections_.end()) return;
  std::string frame =
      pack(FrameHeader{static_cast<uint32_t>(node), static_cast<uint32_t>(payload.size() + 1)});
  frame += static_cast<char>(kind);
  frame += payload;
  // Last words must not wait for ever behind a message that is stuck. The wait is on the system's clock,
  // since ThreadSanitizer does not see a lock taken by the steady one.
  std::unique_lock lock(sending_, std::defer_lock);
  if (kind == Kind::kData) {
    lock.lock();
  } else if (!lock.try_lock_until(std::chrono::system_clock::now() + std::chrono::seconds(1))) {
    return;
  }
  write_all(found->second.socket.get(), frame);
}

void ControlChannel::send_to_neighbours(Kind kind) {
  if (place_.node != 0) return send(0, kind, {});
  for (int node = 1; node < place_.nodes; ++node) send(node, kind, {});
}

void ControlChannel::announce_failure() { send_to_neighbours(Kind::kFailed); }

void ControlChannel::say_goodbye() {
  if (place_.link_fd < 0) send_to_neighbours(Kind::kGoodbye);
}

Place ControlChannel::await_next_group() {
  std::unique_lock lock(mutex_);
  between_groups_ = true;
  write_all(place_.link_fd, pack(FrameHeader{kAgentPeer, 0}));
  arrived_.wait(lock, [&] { return !between_groups_; });
  return place_;
}

void ControlChannel::enter_next_group(std::string_view message) {
  struct Seat {
    uint32_t node;
    uint32_t nodes;
  };
  const std::lock_guard lock(mutex_);
  if (!between_groups_ || message.size() != sizeof(Seat)) return;
  const auto seat = unpack<Seat>(message);
  place_.node = static_cast<int>(seat.node);
  place_.nodes = static_cast<int>(seat.nodes);
  // The link keeps its order, so all that came before this message is from the last group.
  inbox_.clear();
  end_.reset();
  ended_ = between_groups_ = false;
  arrived_.notify_all();
}

std::optional<std::string> ControlChannel::receive(int node, Time deadline) {
  std::unique_lock lock(mutex_);
  std::deque<std::string>& queue = inbox_[node];
  if (!arrived_.wait_for(lock, deadline - current_time(), [&] { return !queue.empty(); }))
    return std::nullopt;
  std::string message = std::move(queue.front());
  queue.pop_front();
  return message;
}

void ControlChannel::heed_peers(bool heed) {
  std::unique_lock lock(mutex_);
  heed_ = heed;
  if (!heed || !ended_) return;
  lock.unlock();
  on_end_(end_);
}

void ControlChannel::note_end(const std::optional<Failure>& failure) {
  std::unique_lock lock(mutex_);
  if (ended_) return;
  ended_ = true;
  end_ = failure;
  if (!heed_) return;
  lock.unlock();
  on_end_(failure);
}

void ControlChannel::read_for_ever() {
  std::vector<pollfd> waits;
  while (true) {
    waits.clear();
    for (const auto& [node, connection] : connections_)
      waits.push_back({.fd = connection.open ? connection.socket.get() : -1, .events = POLLIN});
    if (poll(waits.data(), waits.size(), -1) <= 0) continue;
    auto wait = waits.begin();
    for (auto& [node, connection] : connections_) {
      if ((wait++)->revents != 0) read_from(node, connection);
    }
  }
}

void ControlChannel::read_from(int node, Connection& connection) {
  connection.open = read_some(connection.socket.get(), connection.unread);
  std::string_view rest = connection.unread;
  while (rest.size() >= sizeof(FrameHeader)) {
    const auto header = unpack<FrameHeader>(rest.substr(0, sizeof(FrameHeader)));
    if (header.length == 0 || header.length > kMaxMessageBytes) {
      connection.open = false;
      return on_end_(
          Failure(Cause::kSetup, fmt::format("the link carried a message of {} bytes", header.length)));
    }
    if (rest.size() < sizeof header + header.length) break;
    const std::string_view message = rest.substr(sizeof header, header.length);
    if (node == kAgent && header.peer == kAgentPeer) {
      enter_next_group(message);
    } else {
      handle(node == kAgent ? static_cast<int>(header.peer) : node, message, connection);
    }
    rest.remove_prefix(sizeof header + header.length);
  }
  connection.unread.erase(0, connection.unread.size() - rest.size());

  if (connection.open || connection.said_goodbye) return;
  if (node == kAgent) return on_end_(Failure(Cause::kPeer, "the agent is gone"));
  note_end(Failure(Cause::kPeer, fmt::format("lost the connection to node {}", node)));
}

void ControlChannel::handle(int source, std::string_view message, Connection& connection) {
  const auto kind = static_cast<Kind>(message[0]);
  if (kind == Kind::kGoodbye) connection.said_goodbye = true;
  if (kind == Kind::kFailed) note_end(std::nullopt);
  if (kind != Kind::kData) return;
  const std::lock_guard lock(mutex_);
  inbox_[source].emplace_back(message.substr(1));
  arrived_.notify_all();
}

}  // namespace muster::probe
