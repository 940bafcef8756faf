#pragma once

#include <map>
#include <string_view>

#include "model/cluster/topology/network.h"

// InfiniBand's port counters. They have no age and add up from their last reset, so only growth is evidence.

namespace muster::topology {

/// Whether it counts errors of the wire, or the link's going down. Waits and discards are congestion.
bool is_error_counter(std::string_view name);
/// Those of them in a list such as "[SymbolErrorCounter == 12] [PortXmitWait == 7]".
std::string error_counters_in(std::string_view counters);

/// Finds the link that a port's counters belong to. It refers to the network.
class PortIndex {
 public:
  explicit PortIndex(const Network& network);

  struct End {
    size_t link = 0;
    bool upper = false;
    auto operator<=>(const End&) const = default;
  };
  std::optional<End> find(const PortErrors& errors) const;

 private:
  std::map<std::pair<std::string, int>, End> ends_;
};

struct CounterGrowth {
  /// The end that counted, which is the one that received.
  PortIndex::End end;
  std::string counter;
  int64_t increase = 0;
  /// It stood at its greatest value before, and so cannot show growth.
  bool saturated = false;
};

/// What the error counters of the network's ports gained between two readings. A counter that fell was reset.
std::vector<CounterGrowth> growth_between(const Network& network, const std::vector<PortErrors>& before,
                                          const std::vector<PortErrors>& after);

}  // namespace muster::topology
