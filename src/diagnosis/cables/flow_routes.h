#pragma once

#include <map>
#include <span>
#include <vector>

#include "diagnosis/cables/hop_naming.h"

namespace muster::diagnosis {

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
  void learn(const Trace& trace) { naming_.learn(trace); }
  PathRoute route(const Trace& trace);
  /// Whether the two are known to hang on one switch.
  bool share_leaf(int a, int b) const;

  RoutePool& pool() { return pool_; }
  const RoutePool& pool() const { return pool_; }
  /// The graph's parts, and then the revealed ones.
  const std::vector<PartPrior>& parts() const { return parts_; }
  const Revealed* revealed(PartId part) const {
    return part < graph_.size() ? nullptr : &revealed_[part - graph_.size()];
  }

 private:
  /// For each hop, the part that leads into it, or else its switch's part, or kNoPart.
  using Clues = std::vector<PartId>;

  bool follow_plan(const Trace& trace, PathRoute& route);
  void spread_over_plan(int from_leaf, int to_leaf, const Clues& clues);
  void follow_hops(const Trace& trace);
  PartId reveal(std::pair<Ipv4, Ipv4> key, const Revealed& link);

  const CableGraph& graph_;
  HopNaming naming_;
  RoutePool pool_;
  std::vector<PartPrior> parts_;
  std::vector<Revealed> revealed_;
  std::map<std::pair<Ipv4, Ipv4>, PartId> revealed_by_key_;
  std::map<Clues, std::pair<uint32_t, uint32_t>> spread_;
};

}  // namespace muster::diagnosis
