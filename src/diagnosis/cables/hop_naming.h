#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "diagnosis/cables/cable_graph.h"

namespace muster::diagnosis {

/// A flow between two endpoints, with the routers that answered on its way; 0 for one that did not.
struct Trace {
  int from = 0;
  int to = 0;
  std::span<const Ipv4> hops;
  /// Otherwise `hops` may be longer than the path.
  bool arrived = false;
};

/// What a hop's address tells. A switch answers an expired packet from the port that it came in by, from one
/// address, or from the port by which the answer leaves. The last looks like the first and names the wrong
/// cable, so ports are believed only where the traces prove it. It refers to the graph.
class HopNaming {
 public:
  explicit HopNaming(const CableGraph& graph);

  /// Call it for all traces, a sender's together, before anything is asked.
  void learn(const Trace& trace);

  /// Whether a switch of the plan answers from the port that the packet came in by.
  bool names_ports(int number) const;

  // The rest is for endpoints that the plan does not place.
  enum class Answers { kPorts, kSwitches, kUnknown };
  Answers answers() const;
  /// The lowest endpoint that is known to hang on the same switch.
  int leaf_group(int endpoint) const;
  size_t longest_path() const { return longest_; }

 private:
  /// The last two hops of a flow between leaves.
  struct Descent {
    int from = 0;
    int to = 0;
    Ipv4 last = 0;
    Ipv4 previous = 0;

    auto operator<=>(const Descent&) const = default;
  };

  bool is_second_answer(int key, Ipv4 address);
  void learn_with_plan(const Trace& trace);
  bool last_hop_follows_previous() const;

  const CableGraph& graph_;
  /// For the latest sender, an address of each switch; without a plan, the last hop before each receiver.
  int sender_ = -1;
  std::map<int, Ipv4> answers_;

  /// By switch: it has shown one sender several addresses; its uplinks lead to several switches.
  std::vector<bool> has_several_;
  std::vector<bool> has_choice_;
  /// How often a switch with that choice named a cable that comes from the hop before, and one that does not.
  int64_t fitting_ = 0;
  int64_t unfitting_ = 0;

  bool last_hops_vary_ = false;
  std::vector<Descent> descents_;
  /// For each endpoint, a lower one that it reached through one router.
  std::vector<int> neighbours_;
  size_t longest_ = 1;
  mutable std::optional<Answers> verdict_;
};

}  // namespace muster::diagnosis
