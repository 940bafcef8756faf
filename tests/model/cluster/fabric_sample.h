#pragma once

#include <string>
#include <vector>

#include "model/cluster/topology/checks.h"

namespace muster::test {

/// An InfiniBand fabric that prints itself as each of the tools would.
class FabricSample {
 public:
  /// Hosts n1, n2, ... in `units` of four, with one leaf for each rail of each unit, under two spines.
  static FabricSample rail_optimised(int units, int rails);

  /// Ends are descriptions; one that starts with leaf, spine, core or MF0 is a switch. `rate` is such as
  /// 4xNDR.
  FabricSample& cable(const std::string& a, const std::string& b, const std::string& rate = "4xNDR");
  /// Changes the rate of the cable between the two; an empty one unplugs it.
  FabricSample& set_rate(const std::string& a, const std::string& b, const std::string& rate);

  std::string ibnetdiscover() const;
  std::string ports() const;
  std::string iblinkinfo(bool one_line) const;

 private:
  struct End {
    size_t device;
    int port;
  };
  struct Cable {
    End near;
    End far;
    std::string rate;
  };

  End plug_into(const std::string& description);
  bool is_switch(size_t device) const;
  /// With the device as their near end.
  std::vector<Cable> cables_of(size_t device) const;

  Strings devices_;
  std::vector<int> ports_used_;
  std::vector<Cable> cables_;
};

/// "name reason" of each flaw.
Strings flaws_in(const topology::Graph& graph);
/// Each node's switches, joined by '/', and the nodes that have them, such as "leaf1/spine: n[1-4]".
Strings paths_in(const Cluster& cluster);

}  // namespace muster::test
