#pragma once

#include <map>
#include <span>
#include <vector>

#include "diagnosis/cable_graph.h"

namespace muster::diagnosis {

/// A flow between two endpoints, with the routers that answered on its way; 0 for one that did not.
struct Trace {
  int from = 0;
  int to = 0;
  std::span<const Ipv4> hops;
  /// Otherwise `hops` may be longer than the path.
  bool arrived = false;
};

/// Turns traces into routes. Where the graph has no plan of the way, it adds parts that it names by the hops.
/// It refers to the graph.
class FlowRoutes {
 public:
  /// A link that only traces have shown.
  struct Revealed {
    /// The hop that it leads to, and one that it comes from. 0 for the links above a leaf that gave no
    /// answer.
    Ipv4 address = 0;
    Ipv4 previous = 0;
    /// An endpoint under that leaf, and whether the links lead away from it.
    int endpoint = 0;
    bool upwards = false;
  };

  explicit FlowRoutes(const CableGraph& graph);

  /// Notes how the switches answer. Call it for all traces, a sender's together, before any is routed.
  void learn(const Trace& trace);
  PathRoute route(const Trace& trace);
  /// Whether the two are known to hang on one switch.
  bool share_leaf(int a, int b) const;

  const RoutePool& pool() const { return pool_; }
  /// The graph's parts, and then the revealed ones.
  const std::vector<PartPrior>& parts() const { return parts_; }
  const Revealed* revealed(PartId part) const {
    return part < graph_.size() ? nullptr : &revealed_[part - graph_.size()];
  }

 private:
  bool names_ports(int number) const;
  /// For each hop, the part that leads into it, or else its switch's part, or kNoPart.
  using Clues = std::vector<PartId>;

  bool follow_plan(const Trace& trace, PathRoute& route);
  void spread_over_plan(int from_leaf, int to_leaf, const Clues& clues);
  void follow_hops(const Trace& trace);
  PartId reveal(std::pair<Ipv4, Ipv4> key, const Revealed& link);
  int leaf_group(int endpoint) const;

  const CableGraph& graph_;
  RoutePool pool_;
  std::vector<PartPrior> parts_;
  std::vector<Revealed> revealed_;
  std::map<std::pair<Ipv4, Ipv4>, PartId> revealed_by_key_;
  std::map<Clues, std::pair<uint32_t, uint32_t>> spread_;

  /// By switch: it answers from the port that the packet came in by. Without a plan, whether all do.
  std::vector<bool> names_ports_;
  /// How often a hop named a cable that comes from the hop before, and one that does not.
  int64_t fitting_hops_ = 0;
  int64_t unfitting_hops_ = 0;
  bool hops_name_ports_ = false;
  /// For the latest sender, an address of each switch; without a plan, the last hop before each receiver.
  int sender_ = -1;
  std::map<int, Ipv4> answers_;
  /// Without a plan: for each endpoint, a lower one that it reached through one router.
  std::vector<int> neighbours_;
  size_t longest_ = 1;
};

}  // namespace muster::diagnosis
