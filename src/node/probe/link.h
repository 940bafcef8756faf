#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "base/fd.h"
#include "base/units.h"
#include "node/probe/failure.h"
#include "node/probe/place.h"

namespace muster::probe {

/// Small messages between node 0 and the other nodes, apart from the network under test. A thread of its
/// own reads them, so a failure is reported even while every rank is stuck. It lives until the process ends.
class ControlChannel {
 public:
  /// Called on the link's thread when the group can go no further: with the failure if it is new, and
  /// with nothing if another node has already reported it.
  using OnEnd = std::function<void(const std::optional<Failure>&)>;

  /// Uses the agent's socket if `place` has one, and otherwise `star`.
  ControlChannel(Place place, std::map<int, Fd> star, OnEnd on_end);

  /// From any thread. A peer that is gone shows on the receiving side.
  void send(int node, std::string_view payload);
  /// The next message from `node`, or nothing at the deadline.
  std::optional<std::string> receive(int node, Time deadline);

  /// Until this is set, the end of other nodes is only noted, so that this one can find faults of its own.
  void heed_peers(bool heed);
  /// Tells all other nodes that this one has failed and has said why.
  void announce_failure();
  /// Tells them that the end of this node's connections is no failure.
  void say_goodbye();
  /// Tells the agent that the test has passed, and waits until it names this node's place in another group.
  Place await_next_group();

 private:
  enum class Kind : char { kData = 'D', kFailed = 'F', kGoodbye = 'G' };
  struct Connection {
    Fd socket;
    std::string unread;
    bool open = true;
    bool said_goodbye = false;
  };

  void send(int node, Kind kind, std::string_view payload);
  void send_to_neighbours(Kind kind);
  void read_for_ever();
  void read_from(int node, Connection& connection);
  void handle(int source, std::string_view message, Connection& connection);
  void enter_next_group(std::string_view message);
  void note_end(const std::optional<Failure>& failure);

  Place place_;
  const OnEnd on_end_;
  /// By node; the agent's is the only one, under kAgent.
  std::map<int, Connection> connections_;
  std::timed_mutex sending_;

  std::mutex mutex_;
  std::condition_variable arrived_;
  std::map<int, std::deque<std::string>> inbox_;
  bool heed_ = false;
  bool ended_ = false;
  bool between_groups_ = false;
  std::optional<Failure> end_;
};

}  // namespace muster::probe
